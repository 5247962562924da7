# @package _global_
defaults:
  - /recipe/show_tell/paper@_global_
  - _self_

styles:
  romance: ${data_dir}/bookcorpus
