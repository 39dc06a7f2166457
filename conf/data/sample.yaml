# The bundled English-to-German sample, which needs no download.
name: sample
