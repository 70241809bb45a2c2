# @package _global_
# CLEVRER's effects apply to its questions, its shipped rule sets, and fluents that a file reads and does not define.
background: auto
