_target_: torch.optim.SGD
lr: null # null: model.learning_rate
momentum: 0.9
weight_decay: 0.001 # it is added to the gradient, so model.weight_decay, made for AdamW, would be far too strong
