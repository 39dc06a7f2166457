_target_: cemt.models.raw.Raw
feature: null # null: the best on dev
