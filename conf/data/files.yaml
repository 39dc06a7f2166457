# Your own files. docs/formats.md describes every key.
name: files

train: null        # a file, or a folder that holds the files named below
dev: null          # without it, dev_share of train's sources is held out
test: null         # without it, dev is reported
dev_share: 0.15
holdout: 0.0       # the share of train's sources that fits nothing, kept for `cemt threshold`

format: null       # jsonl, nbest, marian, fairseq, ctranslate2, openai, text, csv, tsv, tmx, xliff; null: by extension
tokenizer: unicode # none: split on spaces

files:
  hypotheses: null # in each split's folder
  source: null     # these have one line for each segment
  references: []
  tags: null
  quality: []      # NAME:FILE
  scores: []       # outside scores, such as comet:comet.txt

extra: []          # more text for Model 1 and the language model: TSV, CSV, TMX, XLIFF or plain text
