# One machine with GPUs. `--resources gpu=N` says how many; each training job then takes a device of
# its own among those in CUDA_VISIBLE_DEVICES.
cores: all
keep-going: true
resources: {gpu: 1}
set-resources:
  supernet: &on-a-gpu {gpu: 1}
  search: *on-a-gpu
  inherit: *on-a-gpu
  pretrain: *on-a-gpu
  finetune: *on-a-gpu
  probe: *on-a-gpu
