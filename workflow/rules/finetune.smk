use rule corpus as finetune with:
    input:
        needs,
        ancient(rules.checked.output),
    output:
        manifest("finetune"),
    log:
        log_of("finetune"),
    priority: task_order
    threads: cores_for("finetune")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
