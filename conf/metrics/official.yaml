# pycocoevalcap itself. It needs Java.
backend: official
