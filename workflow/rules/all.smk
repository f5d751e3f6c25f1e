# Every rule. A job on a cluster parses this too, and then reads no config and defines no target.


include: "common.smk"
include: "jobs.smk"


if workflow.is_main_process:

    include: "targets.smk"
