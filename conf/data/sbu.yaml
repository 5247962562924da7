name: sbu
_target_: stylecap.data.datasets.sbu.read_sbu
root: ${data_dir}/sbu
test_sets: {}  # labelled test sets, such as SBU-1KA: +data.test_sets.sbu_1ka=FILE
partial: true  # many of its images are no longer on Flickr
