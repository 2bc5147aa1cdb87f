"""The engine of Espalier: corpora, grammars, language models and decoders, without Qt."""
