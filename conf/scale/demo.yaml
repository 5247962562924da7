# @package _global_
scale: demo
