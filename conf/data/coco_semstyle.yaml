name: coco_semstyle
_target_: stylecap.data.datasets.coco.read_semstyle_split
root: ${data_dir}/coco
test_images: ${data_dir}/semstyle/semstyle_results_and_baselines.json  # or with .gz appended
partial: false
