defaults: [mlp, _self_]
hidden: 20
