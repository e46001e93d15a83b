use rule corpus as pretrain with:
    input:
        needs,
        ancient(rules.checked.output),
    output:
        manifest("pretrain"),
    log:
        log_of("pretrain"),
    priority: 20
    threads: cores_for("pretrain")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
