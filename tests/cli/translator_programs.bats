#!/usr/bin/env bats
# Real programs give their native results, with every process simulated.
# shellcheck disable=SC2016
load helpers
load sim
load translator

# matches SCRIPT
matches() {
    same_as_native sh -ec "$1"
    holds '.exit.code == 0'
    all_simulated
}

@test "gcc makes the same objects and programs, also with -march=native" {
    need_zlib_examples
    matches 'cc -O2 -march=native -w -o zpipe /usr/share/doc/zlib1g-dev/examples/zpipe.c -lz
        cksum <zpipe; seq 5000 | ./zpipe | cksum'
}

@test "clang++ makes the same code" {
    need_program clang++
    echo 'template <int N> int f(int x) { return N * x + f<N - 1>(x); } template <> int f<0>(int x) { throw x; }
        int g(int x) { try { return f<9>(x); } catch (int e) { return e; } }' >small.cc
    matches 'clang++ -O2 -S -o - small.cc'
}

@test "compressors and ciphers with hand-written assembly and threads give the same bytes" {
    need_program xz
    need_program openssl
    seq 100000 >text
    matches 'xz -T2 -1 --block-size=100K <text | xz -d | cksum; gzip <text | cksum; sort --parallel=2 -r text | cksum
        for digest in sha1 sha256 sha512 sha3-256; do openssl dgst -$digest text; done
        for cipher in aes-128-ctr chacha20; do openssl enc -$cipher -K 00 -iv 00 -in text 2>/dev/null | cksum; done'
}

@test "Python, with threads, signals, ctypes and children" {
    need_program python3
    cat >script.py <<'END'
import ctypes, multiprocessing, signal, subprocess, threading
order = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_int), ctypes.POINTER(ctypes.c_int))
numbers = (ctypes.c_int * 4)(3, 1, 4, 2)
ctypes.CDLL(None).qsort(numbers, 4, 4, order(lambda a, b: a[0] - b[0]))
signal.signal(signal.SIGALRM, lambda *_: rang.set())
rang = threading.Event()
signal.setitimer(signal.ITIMER_REAL, 0.01)
while not rang.is_set(): pass
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(list(numbers), sum(pool.map(abs, range(1000))), subprocess.getoutput("echo child"), 2**0.5)
    pool.close(); pool.join()
END
    matches 'python3 script.py'
}

@test "Perl" {
    need_program perl
    matches 'perl -e "my %h; \$h{\$_ % 99} .= \$_ for 1..20000; eval { die }; print length join(q(), values %h)"'
}

@test "Node's JIT compiler, with a worker and WebAssembly's traps" {
    need_program node
    cat >script.js <<'END'
let sum = 0;
for (let round = 0; round < 20; round++) {
    const add = new Function("a", "b", `return (a * ${round + 3} + b) | 0`);
    for (let i = 0; i < 20000; i++) sum = add(sum, round < 10 ? i : i + 0.5);
}
// A function that loads from beyond its memory, which V8 catches by SIGSEGV.
const bytes = "0061736d010000000105016000017f030201000503010001070501016600000a0b010900418080082802000b";
try { new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(bytes, "hex"))).exports.f(); }
catch (error) { console.log(sum, error.name, /(a|b)+c/.exec("abbac")[0]); }
END
    matches 'node script.js'
}

@test "the JVM, which compiles, patches its code and handles its own SIGSEGVs" {
    need_program javac
    cat >Hot.java <<'END'
class Hot {
    static int length(String s) { try { return s.length(); } catch (NullPointerException e) { return 7; } }
    public static void main(String[] a) throws Exception {
        long[] sum = {0};
        Thread thread = new Thread() { public void run() {
            for (int i = 0; i < 300000; i++) sum[0] += length(i % 50000 == 49999 ? null : "abc"); } };
        thread.start(); System.gc(); thread.join();
        System.out.println(sum[0]);
    }
}
END
    javac Hot.java
    matches 'java -Xshare:auto Hot'
}

@test "PyPy, which gives mmap a hint above 47 bits" {
    need_program pypy3
    matches 'pypy3 -S -c "print(sum(i * i % 7 for i in range(100000)))"'
}

@test "Ruby's YJIT, which probes for free addresses" {
    ruby --yjit -e 'exit RubyVM::YJIT.enabled?' 2>/dev/null || skip 'no ruby with YJIT is installed'
    matches 'ruby --disable-gems --yjit -e "def f(i) = i * i % 7; p (1..5000).sum { f(_1) }"'
}

@test "qemu-user, whose code holds the signature of rseq as a number" {
    need_program qemu-x86_64
    matches 'qemu-x86_64 /bin/echo guest'
}

@test "SQLite" {
    need_program sqlite3
    matches 'rm -f db; sqlite3 db "pragma journal_mode = wal; create table t as with recursive n(i) as
        (select 1 union all select i + 1 from n limit 20000) select i, i * i % 97 as r from n;
        create index by_r on t(r); select r, count(*), avg(i) from t group by r limit 5; pragma integrity_check"'
}

@test "Apache's forked workers, which drop root, serve requests on loopback" {
    local port modules=/usr/lib/apache2/modules
    [[ -x /usr/sbin/apache2 ]] || skip 'apache2-bin is not installed'
    need_program python3
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    cat >conf <<END
LoadModule mpm_prefork_module $modules/mod_mpm_prefork.so
LoadModule alias_module $modules/mod_alias.so
ServerName 127.0.0.1
Listen 127.0.0.1:$port
PidFile $PWD/pid
ErrorLog $PWD/log
User nobody
Group nogroup
StartServers 2
MaxConnectionsPerChild 5
Redirect / /moved/
END
    sim -- setsid /usr/sbin/apache2 -d "$PWD" -f conf -D FOREGROUND 3>&- &
    eventually test -s pid
    run python3 -c "
import http.client
for i in range(12):
    connection = http.client.HTTPConnection('127.0.0.1', $port, timeout=60)
    connection.request('GET', f'/{i}'); print(connection.getresponse().getheader('Location'))"
    kill "$(<pid)"
    wait $!
    equal "$output" "$(seq -f "http://127.0.0.1:$port/moved/%g" 0 11)"
    holds '.processes | length >= 4 and all(.exit != null)'
    all_simulated
}
