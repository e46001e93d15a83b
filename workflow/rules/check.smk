use rule corpus as architecture with:
    output:
        manifest("architecture"),
    log:
        log_of("architecture"),
    priority: 50
    resources:
        mem_mb=memory_mb,
        runtime=10,


# Training waits for this file, as `ancient` so that adding a task or model retrains nothing.
rule checked:
    input:
        scheduler.manifests("task", "pairs", "architecture", "outside"),
    output:
        touch(f"{RESULTS}/manifests/checked"),
    localrule: True
