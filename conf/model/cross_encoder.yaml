# It tunes a pretrained encoder, which reads source and translation together.
_target_: cemt.models.cross_encoder.CrossEncoder
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 # a name on the hub, or a folder
layers: 2 # the top layers that are tuned; null: all
lora: 0 # the rank of LoRA adapters (the extra `lora`); 0 tunes the layers' own weights
encoder_learning_rate: null # null: 0.0001, or 0.001 with LoRA
hidden: 128
dropout: 0.1
learning_rate: 0.001 # of the heads
weight_decay: 0.01
