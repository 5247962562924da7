# @package _global_
defaults:
  - /recipe/nearest_neighbour/demo
