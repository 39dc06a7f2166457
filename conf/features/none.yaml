# For a model that reads only the text.
exclude: ["*"]
