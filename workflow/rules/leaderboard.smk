rule leaderboard:
    input:
        scheduler.manifests(),
    output:
        page=report(
            f"{RESULTS}/leaderboard.html",
            caption="../report/leaderboard.rst",
            category="Leaderboard",
        ),
        table=report(
            f"{RESULTS}/leaderboard.csv", caption="../report/table.rst", category="Leaderboard"
        ),
        study=report(f"{RESULTS}/study.yaml", caption="../report/study.rst", category="Study"),
        other_formats=multiext(f"{RESULTS}/leaderboard", ".parquet", ".md", ".tex"),
        scores=f"{RESULTS}/scores.parquet",
        curves=f"{RESULTS}/pretraining.parquet",
        differences=f"{RESULTS}/differences.parquet",
        manifest=plan.manifest,
    log:
        f"{RESULTS}/logs/leaderboard.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        layerlab=scheduler.command,
        study=scheduler.settings_file,
    shell:
        "{params.layerlab:q} leaderboard {params.study:q} 2>&1 | tee {log:q}"
