# @package _global_
scale: laptop
