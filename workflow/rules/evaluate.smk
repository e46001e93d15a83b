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


use rule corpus as probe with:
    input:
        needs,
    output:
        manifest("probe"),
    log:
        log_of("probe"),
    priority: -100
    threads: cores_for("probe", "finetune")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,


use rule corpus as tfidf with:
    input:
        needs,
    output:
        manifest("tfidf"),
    log:
        log_of("tfidf"),
    priority: -100
