_target_: stylecap.models.style_transfer.model.StyleTransferModel
name: HuggingFaceTB/SmolLM2-360M-Instruct  # any causal language model of transformers
rank: 16  # of the LoRA adapter
alpha: 32
candidates: 4  # samples to rerank for each caption
reranker: cross-encoder/nli-MiniLM2-L6-H768  # any natural language inference model
