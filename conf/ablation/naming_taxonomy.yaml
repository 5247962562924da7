# @package _global_
# At which rank people name each animal (Mathews, section 3.5). It needs real images.
defaults:
  - override /experiment: naming
  - _self_

analysis:
  _target_: stylecap.models.naming.taxonomy_analysis.run_taxonomy_analysis
  classes:
    # Each may also be ITIS.sqlite, or the directory of ITIS's text tables.
    Mammalia:
      taxonomy: ${data_dir}/lexicons/taxonomy/mdd.csv
    Aves:
      taxonomy: ${data_dir}/lexicons/taxonomy/NACC_list_species.csv
    Reptilia: null  # needs ITIS: 'analysis.classes.Reptilia={taxonomy:ITIS.sqlite}'
  min_mentions: 10
  draw: null  # the animal whose images are plotted, as the table names it
