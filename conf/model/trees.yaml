# Needs the extra `trees`.
_target_: cemt.models.trees.Trees
leaves: 15
learning_rate: 0.05
min_leaf: 40
column_share: 0.3
max_rows: 2000000
