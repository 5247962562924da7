"""Measures the taxonomic rank at which captions name an animal (Mathews §3.5)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from stylecap.config.corpus import load_corpus
from stylecap.config.instantiation import Config, instantiate_section
from stylecap.constraints import (
    PositiveInt,
    validate_arguments,
)
from stylecap.data.example import Example
from stylecap.errors import StylecapError, check_choice
from stylecap.hardware import get_default_device
from stylecap.models.naming.concept_detectors import iter_pooled_features, sample_pooled_features
from stylecap.models.naming.tasks import build_concept_detectors, load_noun_hierarchy
from stylecap.models.naming.taxonomy import RANKS, Taxon, Taxonomy, read_taxonomy, to_lemma
from stylecap.models.naming.wordnet import NounHierarchy
from stylecap.reports.analysis_report import AnalysisReport, Point
from stylecap.reports.table import Table
from stylecap.reports.thumbnails import encode_thumbnail
from stylecap.text.tagging.mentions import extract_mentions, match_names
from stylecap.vision.image_features import ImageFeatures

_MAX_PLOTTED_IMAGES = 300
_THUMBNAIL_SIZE = 64


@dataclass(frozen=True)
class _ClassConfig:
    """An entry of `analysis.classes`."""

    taxonomy: str


class _Mention(NamedTuple):
    image_index: int
    name: str
    rank: str


@validate_arguments("analysis")
def run_taxonomy_analysis(
    config: Config,
    classes: Mapping[str, Config | None],
    min_mentions: PositiveInt,
    draw: str | None,
) -> AnalysisReport:
    """Count the caption names that are ancestors or descendants of each image's top concept.

    Args:
        config: The run's config.
        classes: For each animal class, its `taxonomy` path, or None to skip the class.
        min_mentions: The minimum number of mentions of a taxon in the table.
        draw: The taxon whose images are plotted with t-SNE. The default is the one whose second
            most frequent name has the most mentions.
    """
    class_configs = {
        name: instantiate_section(_ClassConfig, f"analysis.classes.{name}", settings)
        for name, settings in classes.items()
        if settings is not None
    }
    taxonomies = [
        read_taxonomy(Path(entry.taxonomy), name) for name, entry in class_configs.items()
    ]
    hierarchy = load_noun_hierarchy(config["wordnet"])
    corpus = load_corpus(config, get_default_device())
    if not corpus.images:
        raise StylecapError(
            "This analysis requires captioned images. Use data=flickr8k, coco or sbu."
        )
    examples = corpus.factual.all()
    paths = [example.image for example in examples if example.image]
    sample_features = sample_pooled_features(corpus.images, paths)
    detectors = build_concept_detectors(corpus, hierarchy, config["concepts"], sample_features)
    top_synsets = [
        detectors.synsets[index]
        for features in iter_pooled_features(corpus.images, paths)
        for index in detectors(features).argmax(1).tolist()
    ]

    mentions_by_taxon: dict[Taxon, list[_Mention]] = {}
    for taxonomy in taxonomies:
        for taxon, mention in _collect_mentions(examples, top_synsets, hierarchy, taxonomy):
            mentions_by_taxon.setdefault(taxon, []).append(mention)
    mentions_by_taxon = {
        taxon: mentions
        for taxon, mentions in sorted(mentions_by_taxon.items())
        if len(mentions) >= min_mentions
    }
    if not mentions_by_taxon:
        raise StylecapError(
            f"No animal is both detected and named {min_mentions} times. Add images, or "
            "lower analysis.min_mentions."
        )

    mentions_by_name = {taxon[-1]: mentions for taxon, mentions in mentions_by_taxon.items()}
    if draw:
        plotted_name = to_lemma(draw)
    else:
        plotted_name = max(
            mentions_by_name, key=lambda name: _count_second_name(mentions_by_name[name])
        )
    check_choice("analysis.draw", plotted_name, mentions_by_name)
    points = _build_points(mentions_by_name[plotted_name], corpus.images, paths, config["seed"])
    title = f"Photos of {_format_name(plotted_name)} by t-SNE, framed by their commonest name"
    tables = {"table": _build_rank_table(mentions_by_taxon)}
    return AnalysisReport("The rank at which animals are named", tables, RANKS, {title: points})


def _collect_mentions(
    examples: Sequence[Example],
    top_synsets: list[str],
    hierarchy: NounHierarchy,
    taxonomy: Taxonomy,
) -> list[tuple[Taxon, _Mention]]:
    """Pair each mention of a detected animal with the nearest taxon of the image's top synset."""
    synset_taxa = _link_synsets_to_taxa(hierarchy, taxonomy)

    def find_nearest_taxon(synset: str) -> Taxon | None:
        hypernyms = hierarchy.list_hypernyms(synset)
        return next((synset_taxa[node] for node in hypernyms if node in synset_taxa), None)

    nearest_taxa = {synset: find_nearest_taxon(synset) for synset in set(top_synsets)}
    image_taxa = {
        index: taxon for index, synset in enumerate(top_synsets) if (taxon := nearest_taxa[synset])
    }
    candidates_by_image = extract_mentions([examples[index].references for index in image_taxa])
    mentions = []
    for (index, taxon), candidates in zip(image_taxa.items(), candidates_by_image, strict=True):
        ranks = {
            name: rank
            for names in candidates
            for name in names
            if (rank := _find_rank(name, taxon, taxonomy))
        }
        for name in match_names(candidates, ranks.__contains__):
            mentions.append((taxon, _Mention(index, name, ranks[name])))
    return mentions


def _link_synsets_to_taxa(hierarchy: NounHierarchy, taxonomy: Taxonomy) -> dict[str, Taxon]:
    """Return each animal synset's taxon, and add its lemmas to `taxonomy` as common names.

    A list of species has no common names for the higher ranks, so WordNet supplies them.
    """
    animal_synset = hierarchy.find_synset("animal.n.01")
    scientific = taxonomy.scientific
    synset_taxa = {}
    for synset, lemmas in hierarchy.lemmas.items():
        # In order of preference: a scientific name, an unambiguous common name, a holonym.
        matches = [scientific[lemma] for lemma in lemmas if lemma in scientific]
        common_matches = {
            taxon for lemma in lemmas for taxon in taxonomy.common.get(to_lemma(lemma), ())
        }
        if len(common_matches) == 1:
            matches.extend(common_matches)
        for holonym in hierarchy.member_of[synset]:
            matches += [
                scientific[name] for name in hierarchy.lemmas[holonym] if name in scientific
            ]
        if matches and animal_synset in hierarchy.list_hypernyms(synset):
            synset_taxa[synset] = matches[0]
    for synset, taxon in synset_taxa.items():
        taxonomy.add_taxon(taxon, hierarchy.lemmas[synset])
    return synset_taxa


def _find_rank(name: str, taxon: Taxon, taxonomy: Taxonomy) -> str | None:
    """Return the lowest rank at which `name` denotes `taxon`, an ancestor or a descendant."""
    named_taxa = list(taxonomy.common.get(name, ()))
    if name in taxonomy.scientific:
        named_taxa.append(taxonomy.scientific[name])
    depths = [len(other) for other in named_taxa if other[: len(taxon)] == taxon[: len(other)]]
    return RANKS[max(depths) - 1] if depths else None


def _count_second_name(mentions: list[_Mention]) -> int:
    """Return the count of the second most frequent name, or 0 if there is only one name."""
    top_names = Counter(mention.name for mention in mentions).most_common(2)
    return top_names[1][1] if len(top_names) == 2 else 0


def _build_points(
    mentions: list[_Mention], image_features: ImageFeatures, paths: list[Path], seed: int
) -> list[Point]:
    name_counts: dict[int, Counter[str]] = {}
    for mention in mentions:
        name_counts.setdefault(mention.image_index, Counter())[mention.name] += 1
    indices = list(name_counts)[:_MAX_PLOTTED_IMAGES]
    features = sample_pooled_features(image_features, [paths[index] for index in indices])
    coordinates = _project_features(features.numpy(), seed).tolist()
    points = []
    for index, (x, y) in zip(indices, coordinates, strict=True):
        top_name = name_counts[index].most_common(1)[0][0]
        points.append(Point(x, y, top_name, encode_thumbnail(paths[index], _THUMBNAIL_SIZE)))
    return points


def _project_features(features: np.ndarray, seed: int) -> np.ndarray:
    """Project `features` [images, width] onto the unit square with t-SNE."""
    if len(features) < 4:
        return np.linspace(0, 1, len(features))[:, None].repeat(2, 1)
    points = TSNE(perplexity=min(30, len(features) / 3), random_state=seed).fit_transform(features)
    return (points - points.min(0)) / np.maximum(np.ptp(points, 0), 1e-9)


def _format_name(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _build_rank_table(mentions_by_taxon: dict[Taxon, list[_Mention]]) -> Table:
    rows = []
    for taxon, mentions in mentions_by_taxon.items():
        top_names = Counter(mention.name.replace("_", " ") for mention in mentions).most_common(4)
        summary = ", ".join(f"{name} {count}" for name, count in top_names)
        rank_counts = Counter(mention.rank for mention in mentions)
        percentages = {rank: 100 * rank_counts[rank] / len(mentions) for rank in RANKS}
        labels = [_format_name(taxon[0]), _format_name(taxon[-1]), summary]
        rows.append((labels, {"mentions": len(mentions)} | percentages))
    note = "Mentions by the rank of the name, %. The animal is the detector's prediction."
    return Table.from_rows("Ranks", ["group", "animal", "names"], rows, [note], {"mentions": 0})
