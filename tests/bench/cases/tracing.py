"""What a traced call costs."""

from ..model import Case, Command, Figure, program, strace, utrace


def make(count, recipe):
    rules = [f"all: {' '.join(f'{n}.o' for n in range(count))}", f"%.o: ; @{recipe}"]
    return ["make", "-r", "-f", "/dev/null", *[f"--eval={rule}" for rule in rules]]


def filtered(scaled):
    calls = scaled(2_000_000)
    loop = [program("getppid_loop"), calls]
    return Case(
        f"{calls:,} getppid under -e futex",
        {
            "untraced": Command(loop),
            "allow-all filter": Command([program("allow_all", static=True), *loop]),
            "utrace": utrace("-e", "futex", *loop, lines=1),
        },
        [
            Figure("seconds", "utrace", over="allow-all filter", target=("<=", 1.1)),
            Figure("seconds", "allow-all filter", over="untraced"),
        ],
    )


def bare_loops(*command):
    loop = program("ptrace_loop", static=True)
    return {f"bare loop, {way}": Command([loop, way, *command]) for way in ["poll", "block"]}


def against_strace(ours, theirs="strace", *, at_least):
    return [
        Figure("seconds", theirs, over=ours, target=(">=", at_least)),
        Figure("cpu_seconds", ours, over=theirs, target=("<=", 1.25)),
    ]


def shown(scaled):
    calls = scaled(50_000)
    loop = [program("getppid_loop"), calls]
    return Case(
        f"{calls:,} getppid, all shown or counted",
        {
            "untraced": Command(loop),
            **bare_loops(*loop),
            "strace": strace(*loop, lines=calls),
            "utrace": utrace(*loop, lines=calls),
            "strace -c": strace("-c", *loop, lines=5),
            "utrace -c": utrace("-c", *loop, lines=5),
        },
        [
            *against_strace("utrace", at_least=1.5),
            *against_strace("utrace -c", "strace -c", at_least=1.5),
            *[
                Figure("seconds", ours, over=bare, target=("<=", 1.1))
                for ours in ["utrace", "utrace -c"]
                for bare in bare_loops()
            ],
        ],
    )


def find(_scaled):
    command = ["find", "/usr", "-type", "f", "-size", "+1"]
    details = ["-y", "-tt", "-T"]
    return Case(
        " ".join(command),
        {
            "untraced": Command(command),
            **bare_loops(*command),
            "strace": strace(*command, lines=1000),
            "utrace": utrace(*command, lines=1000),
            "strace -y -tt -T": strace(*details, *command, lines=1000),
            "utrace -y -tt -T": utrace(*details, *command, lines=1000),
            "strace -e connect": strace("-e", "connect", *command, lines=1),
            "utrace -f -e connect": utrace("-f", "-e", "connect", *command, lines=1),
        },
        [
            *against_strace("utrace", at_least=1.3),
            *against_strace("utrace -y -tt -T", "strace -y -tt -T", at_least=1.3),
            Figure("seconds", "strace", over="bare loop, poll"),
            Figure("seconds", "utrace -f -e connect", over="untraced", target=("<=", 1.15)),
            Figure("seconds", "strace -e connect", over="untraced"),
        ],
        max_runs=3,
    )


def busy(title, command, lines):
    return Case(
        f"both cores busy: {title}",
        {
            "untraced": Command(command),
            **bare_loops(*command),
            "strace": strace("-f", *command, lines=lines),
            "utrace": utrace("-f", *command, lines=lines),
        },
        against_strace("utrace", at_least=1),
    )


def busy_make(scaled):
    count = scaled(40)
    command = make(count, "gcc -c -x c -include stdio.h -o /dev/null /dev/null")
    return busy(f"make -j2 with {count} runs of gcc", [*command, "-j2"], 100 * count)


def busy_threads(scaled):
    calls = scaled(64_000)
    command = [program("thread_loops"), 64, 0, calls]
    case = busy(f"64 threads share {calls:,} getppid, and utrace starves none", command, calls)
    case.commands["utrace"].words.append("fair")
    return case


def busy_server(scaled):
    requests = scaled(20_000)
    case = busy(f"{requests:,} requests to a threaded server on loopback", [], requests)
    for command in case.commands.values():
        if command.words is not None:
            command.words = [program("echo_load"), requests, *command.words]
    return case


def many_threads(scaled):
    calls = scaled(20_000)

    def beside(idle, count):
        return [program("thread_loops"), 1, idle, count]

    commands = {}
    for idle in [10, 5000]:
        for label, count in [("", calls), (", no calls", 0)]:
            commands[f"utrace, {idle}{label}"] = utrace("-f", *beside(idle, count), lines=count)
    commands["bare loop, 5000"] = bare_loops(*beside(5000, calls))["bare loop, block"]
    commands["strace, 5000"] = strace("-f", *beside(5000, calls), lines=calls)
    return Case(
        f"{calls:,} getppid beside 10 and beside 5,000 blocked threads",
        commands,
        [Figure("seconds", "strace, 5000", over="utrace, 5000")],
        max_runs=3,
    )


def unshown_threads(scaled):
    calls = scaled(100_000)
    command = ["-e", "getppid", program("thread_loops"), 2, 0, calls]
    return Case(
        f"no -f, and two unshown threads make {calls:,} selected calls",
        {
            "untraced": Command(command[2:]),
            "strace": strace(*command, lines=1),
            "utrace": utrace(*command, lines=1),
            "--no-seccomp-bpf": utrace("--no-seccomp-bpf", *command, lines=1),
        },
        [Figure("seconds", "utrace", over="strace", target=("<=", 1.2))],
    )


def startup(scaled):
    runs = scaled(200)

    def repeated(command):
        if command.words:
            loop = f'for i in $(seq {runs}); do "$@"; done'
            command.words = ["sh", "-c", loop, "sh", *command.words]
        return command

    commands = {
        f"{tracer.__name__}{label}": repeated(tracer(*options, "/bin/true", lines=1))
        for label, options in [("", []), (" -e futex", ["-e", "futex"])]
        for tracer in [strace, utrace]
    }
    return Case(
        f"start-up: /bin/true, {runs} times",
        commands,
        [
            Figure("seconds", "utrace", over="strace", target=("<=", 1)),
            Figure("seconds", "utrace -e futex", over="strace -e futex", target=("<=", 1)),
        ],
    )


def idle(_scaled):
    return Case(
        "CPU time while the program sleeps",
        {f"sleep {seconds}": utrace("sleep", seconds, lines=1) for seconds in [0.1, 3]},
        [Figure("cpu_seconds", "sleep 3", over="sleep 0.1")],
        max_runs=3,
    )


def memory(scaled):
    few, many = scaled(2_000), scaled(200_000)
    return Case(
        f"peak memory with {few:,} and with {many:,} getppid, all shown",
        {
            "few calls": utrace(program("getppid_loop"), few, lines=few),
            "many calls": utrace(program("getppid_loop"), many, lines=many),
        },
        [
            Figure("megabytes", "many calls", target=("<", 8)),
            Figure("megabytes", "many calls", over="few calls", target=("<=", 1.1)),
        ],
        max_runs=3,
    )


CASES = [filtered, shown, find, busy_make, busy_threads, busy_server, many_threads]
CASES += [unshown_threads, startup, idle, memory]
