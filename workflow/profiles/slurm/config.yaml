# Slurm, with one GPU for each training job. Memory and time come from the rules, and grow with each
# retry. Needs `pip install "layerlab[slurm]"`. Copy this folder to set a partition or an account.
executor: slurm
jobs: 100
retries: 3 # a retried job resumes
keep-going: true
rerun-incomplete: true
latency-wait: 60
set-threads: {tokenizer: 8, tokens: 8, supernet: 4, search: 4, inherit: 4, pretrain: 4, finetune: 4, probe: 4}
set-resources:
  supernet: &on-a-gpu {gpu: 1}
  search: *on-a-gpu
  inherit: *on-a-gpu
  pretrain: *on-a-gpu
  finetune: *on-a-gpu
  probe: *on-a-gpu
# Short jobs share an allocation.
groups: {task: checks, pairs: checks, architecture: checks, overlap: baselines, tfidf: baselines}
group-components: {checks: 8, baselines: 8}
