"""Finds the multibyte codecs of the encodings package."""

from _multibytecodec import MultibyteCodec

getcodec = MultibyteCodec
