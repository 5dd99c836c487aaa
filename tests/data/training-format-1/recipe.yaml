model: ../miniature
lora: {temporal_rank: 1, depth_rank: 0}
sft: {out: run, data: {corpus: 1}, steps: 1, batch: 1, seconds: 8}
