# A search's winner still has to be pretrained, so searches go first.
use rule corpus as supernet with:
    input:
        needs,
        ancient(rules.checked.output),
    output:
        manifest("supernet"),
    log:
        log_of("supernet"),
    priority: 30
    threads: cores_for("supernet", "pretrain")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,


use rule corpus as search with:
    input:
        needs,
        ancient(rules.checked.output),
    output:
        manifest("search"),
    log:
        log_of("search"),
    priority: 30
    threads: cores_for("search", "pretrain")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,


use rule corpus as sample with:
    input:
        needs,
    output:
        manifest("sample"),
    log:
        log_of("sample"),
    resources:
        mem_mb=2000,
        runtime=30,


use rule corpus as inherit with:
    input:
        needs,
        ancient(rules.checked.output),
    output:
        manifest("inherit"),
    log:
        log_of("inherit"),
    priority: 10
    threads: cores_for("inherit", "pretrain")
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
