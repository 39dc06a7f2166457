_target_: torch.optim.AdamW
lr: null # null: model.learning_rate
weight_decay: null # null: model.weight_decay
fused: true
