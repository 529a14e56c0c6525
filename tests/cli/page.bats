# The page of --html: its table, its search, and runs of each kind and size.
load page

@test "the tree shows each process's figures, and sums them by subtree and by program" {
    page 'build | run'
    steps <<'END'
same(await labels(), ['make -j2', 'cc -c a.c', 'cc1 a.c', 'cc -c b.c', 'cc1 b.c', 'as -o b.o']);
same(await column('L1d HIT'), ['99.0%', '98.0%', '90.0%', '98.0%', '70.0%', '0.0%', '82.4%']);
same((await column('VS PARENT')).slice(1, 5), ['2.0x', '5.0x', '2.0x', '15.0x']);
same((await column('SHARE'))[4], '74.1%');
await browser.click('#subtree');
same(await column('L1d MISS'), ['405.0k', '102.0k', '100.0k', '302.0k', '300.0k', '10', '405.0k']);
await choose('#layout', 'By program');
same(await labels(), ['cc1', 'cc', 'make', 'as']);
same(await column('L1d MISS'), ['400.0k', '4000', '1000', '10', '405.0k']);
same(await column('COUNT'), ['2', '2', '1', '1', '']);
END
}

@test "sorting keeps the tree, and a rate of a handful of accesses comes last either way" {
    page 'build | run'
    steps <<'END'
const pids = async () => (await column('PID')).join(' ').trim();
await browser.click('#subtree');
await sortBy('L1d MISS');
same(await pids(), '100 103 104 105 101 102');
await browser.click('#subtree');
await choose('#layout', 'Flat list');
await sortBy('L1d HIT');
same(await pids(), '104 102 101 103 100 105');
await sortBy('L1d HIT');
same(await pids(), '100 101 103 102 104 105');
await sortBy('L1d HIT');
same(await pids(), '100 101 102 103 104 105');
END
}

@test "a sorted tree starts with the branch that has the worst process" {
    page 'build | .[1].own["l1d-misses"] = 3000 | run'
    steps <<'END'
await onBothScreens(async () => {
  await sortBy('L1d MISS');
  same(await labels(), ['make -j2', 'cc -c b.c', 'cc1 b.c', 'as -o b.o', 'cc -c a.c', 'cc1 a.c']);
});
await search('cc -c');
same((await labels()).slice(0, 2), ['make -j2', 'cc -c a.c']);
END
}

@test "the keyboard alone walks, folds, sorts, searches and zooms" {
    page 'build | run'
    steps <<'END'
await tabTo('#grid');
await browser.press('Home', 'ArrowDown', 'ArrowRight');
same([await selected(), await text('#details h2')], ['cc1 a.c', 'cc1 a.c']);
await browser.press('ArrowLeft', 'ArrowLeft', 'ArrowDown');
same(await selected(), 'cc -c b.c');
await browser.press('Enter');
same(await labels(), ['make -j2', 'cc -c a.c', 'cc -c b.c']);
await browser.press('Enter', 'End');
same(await selected(), 'as -o b.o');

await browser.press('/', ...'CC1 b.', 'Enter');
same(await labels(), ['make -j2', 'cc -c b.c', 'cc1 b.c']);
same([await selected(), await text('#matches')], ['cc1 b.c', '1 match']);
await browser.press('/', ...'102', 'Enter');
same(await selected(), 'cc1 a.c');
await browser.press('/', 'Escape');
same((await labels()).length, 6);

await tabTo('#headings button');
await browser.press('Enter', 'Enter');
same((await labels())[1], 'cc -c b.c');
await tabTo('#lanes');
await browser.press('+');
same(await text('#unzoom'), 'Whole run');
await browser.press('0');
same(await text('#unzoom'), '');
END
}

@test "the focus is always in sight" {
    page analysed
    steps <<'END'
await onBothScreens(async () => {
  await browser.click('#more');
  await tabTo('#headings > :last-child button');
  for (const heading of (await browser.texts('#headings button')).toReversed()) {
    same([heading, await inSight(':focus')], [heading, true]);
    await browser.press('Shift+Tab');
  }
});
await search('nothing has this');
await browser.press('Enter');
assert(await focused('#search'));
await tabTo('#grid');
same(await browser.evaluate(() => getComputedStyle($('processes')).outlineStyle), 'solid');
END
}

@test "Enter on the timeline opens a collapsed tree down to the selected process" {
    page 'build | run'
    steps <<'END'
await browser.click('#collapse');
await tabTo('#lanes');
await browser.press('Enter');
same([await focused('#grid'), await selected()], [true, 'cc1 b.c']);
END
}

@test "a sorted column stays in sight, or else the sort ends" {
    page analysed
    steps <<'END'
await browser.click('#more');
await sortBy('L1d MISS');
await browser.click('#more');
same([await text('#headings [aria-sort]'), await labels()], ['L1d MISS', ['make test', 'scan', 'graph']]);
await sortBy('L1d MISS');
await sortBy('L1d MISS');
assert.doesNotMatch(await text('#headings'), /L1d MISS/);
assert(await focused('#grid'));
await sortBy('VS PARENT');
await choose('#layout', 'By program');
same([await text('#headings [aria-sort]'), await labels()], ['', ['graph', 'scan', 'make']]);
END
}

@test "after Back, the menus agree with what is shown" {
    page 'build | run | .intervals = [interval(1000; counts(10000; 1000)) | .processes = [{id: 4, own: counts(4000; 200)}]]'
    cp page.html other.html
    steps <<'END'
await choose('#series', 'Selected row');
await choose('#colour', 'L1d MISS');
await browser.click('#subtree');
await choose('#layout', 'Flat list');
/* This keeps the page out of the back-forward cache, from which it would come back whole. */
await browser.evaluate(() => addEventListener('unload', () => {}));
await browser.open('other.html');
await browser.back();
const [series, colour, subtree, layout] = await browser.evaluate(() =>
  [$('series').value, $('colour').value, $('subtree').checked, $('layout').value]);
assert.match((await browser.texts('#charts .reading'))[0], series === 'Everything' ? /^10.0k/ : /^4000/);
same(/%/.test(await text('#legend')), colour === 'L1d miss rate');
same((await column('L1d MISS'))[0], subtree ? '405.0k' : '1000');
same((await browser.texts('#rows [aria-expanded]')).length > 0, layout === 'tree');
END
}

@test "in every layout the details are those of the highlighted row" {
    page 'analysed | .processes[1].argv = ["./graph", "small"]'
    steps <<'END'
const shown = async () => [await selected(), await text('#details h2'), (await text('.meaning')).match(/[\d.]+%/)[0]];
await choose('#layout', 'By program');
same(await shown(), ['graph', 'graph', '95.0%']);
await browser.click('.members tr:last-child .link');
same([await labels(), await shown()], [['graph', 'graph small', 'make'], ['graph small', 'graph small', '15.0%']]);
await browser.press('ArrowLeft');
same(await shown(), ['graph', 'graph', '95.0%']);
await choose('#layout', 'By region');
same([await labels(), await shown()], [['solve', 'solve/step'], ['solve', 'solve', '60.0%']]);
await choose('#layout', 'Tree');
same(await shown(), ['graph', 'graph', '80.0%']);
END
}

@test "the sums by program and the total are of what the search finds" {
    page 'build | run'
    steps <<'END'
await choose('#layout', 'By program');
await search('b.');
same(await labels(), ['cc1', 'cc', 'as']);
same(await column('L1d MISS'), ['300.0k', '2000', '10', '302.0k']);
same(await column('L1d HIT'), ['70.0%', '98.0%', '0.0%', '72.5%']);
same(await column('SHARE'), ['74.1%', '0.5%', '<0.1%', '74.6%']);
same(await text('#total > :first-child'), 'total of 3 matches');
await search('');
await browser.click('#row-0');
same((await rows('.members')).slice(1), ['cc1 b.c  | 104 | 300.0k', 'cc1 a.c  | 102 | 100.0k']);
await search('a.c');
same((await rows('.members')).slice(1), ['cc1 a.c  | 102 | 100.0k']);
END
}

@test "what the page adds up itself is what the text report gets, figure for figure" {
    # Seeded figures of every magnitude and state, in programs of three processes each.
    # shellcheck disable=SC2016
    page 'def random($seed): $seed * 7919 % 1009 * 4099 % 1009 / 1009;
        def scaled($seed; $digits): pow(10; random($seed) * $digits) | floor;
        [range(42) as $i | (scaled($i + 1; 13) + 5) as $accesses
         | process(if $i == 0 then null else 0 end; ["p\($i % 14)"];
                   counts($accesses; $accesses * random($i + 50) | floor) + {instructions: scaled($i + 99; 14)})
         | .cpu_ns = scaled($i + 200; 13) | .max_rss_kib = scaled($i + 300; 8) | .end_ns = scaled($i + 400; 13)
         | if $i % 11 == 3 then estimated(0.5) elif $i % 13 == 5 then partial("cut")
           elif $i % 14 == 6 or $i == 7 then not_counted("lost")
           elif $i == 8 then .own["l1d-misses"] = null | .status["l1d-misses"] = {state: "not-counted", reason: "lost"}
           else . end] | run'
    "$PAPITREE" --load run.json --by-program -o text
    steps <<'END'
await choose('#layout', 'By program');
await browser.click('#more');
const lines = read('text').split('\n').map(line => line.trim().split(/  +/));
const headings = lines.find(cells => cells.includes('PROGRAM')), programs = await labels();
same(programs.length, 14);
for (const heading of ['CPU', 'INSTR', 'L1d ACC', 'L1d MISS', 'SHARE', 'L1d HIT', 'L1d MPKI']) {
  assert(headings.includes(heading), heading);
  const figures = await column(heading);
  for (const [i, program] of programs.entries()) {
    const cells = lines.find(line => line.at(-1) === program);
    if (program === 'p6') assert.match(figures[i], heading === 'CPU' ? /\d/ : /^-?$/);
    else same([program, heading, figures[i]], [program, heading, cells[headings.indexOf(heading)]]);
  }
}
await search('p');
const summed = await text('#total > :not(:first-child)');
await search('');
/* Only a total of matches has a SHARE. */
same(summed.replace('*100.0%', ''), await text('#total > :not(:first-child)'));
END
}

@test "one crash among 3,000 processes is found from the header and by a search" {
    page 'jobs(3000) | .[1777].exit = {signal: 11} | .[200].exit = {code: 1} | .[300].exit = {code: 12} | run'
    steps <<'END'
await onBothScreens(async () => {
  assert.match(await text('#failures'), /^Crashed: cc1 unit1776.c \(1877\), killed by SIGSEGV/);
  await browser.click('#failures .link');
  same([await selected(), await text('#rows .badge')], ['cc1 unit1776.c', 'SIGSEGV']);
  await browser.click('#failures .link:last-child');
  same(await labels(), ['make -j4', 'cc1 unit199.c', 'cc1 unit299.c', 'cc1 unit1776.c']);
});
for (const [query, unit] of [['sigsegv', 1776], ['Killed', 1776], ['is:crashed', 1776], [' EXIT  1 ', 199]]) {
  await search(query);
  same(await labels(), ['make -j4', `cc1 unit${unit}.c`]);
}
for (const [query, matches] of [['sh', 0], ['ill', 0], ['crashed', 1], ['segv', 1], ['"killed by SIGSEGV"', 1],
  ['"cc1 unit7.c"', 1], ["'cc1 unit7.", 1], ['\u201ccc1 unit7.c\u201d', 1], ['"unit7.c cc1"', 0], ['"unit7.c" cc1', 1]]) {
  await search(query);
  same([query, parseInt(await text('#matches'))], [query, matches]);
}
await search('exit 0');
same(await text('#matches'), '2,998 matches');
END
}

@test "titles, threads, folders and earlier execs are shown and found, and titles make groups" {
    # shellcheck disable=SC2016
    page 'def server($title): process(0; ["postgres"]; counts(100000; 1000)) | .title = $title;
        def thread($tid; $name; $ms): {tid: $tid, name: $name, cpu_ns: ($ms * 1000000), own: counts(50000; 500)};
        def exec($argv): {argv: $argv, start_ns: 0, own: counts(50000; 500)};
        [process(null; ["postgres"]; counts(100000; 1000)), server("postgres: walwriter"),
         server("postgres: ann shop [local] idle"), server("postgres: ann shop [local] SELECT"),
         (process(0; ["java"]; counts(100000; 1000)) | .cwd = "/srv/shop"
          | .threads = [thread(104; "main"; 5), thread(777; "GC Thread#0"; 250)]
          | .execs = [exec(["env", "launcher.sh"]), exec(["java"])])] | run'
    steps <<'END'
same((await labels())[1], 'postgres: walwriter');
for (const [query, pids] of [['walwriter', '101'], ['gc thread', '104'], ['777', '104'], ['/srv/shop', '104'], ['launcher', '104']]) {
  await search(query);
  same((await column('PID')).slice(1, -1).join(), pids);
}
await browser.press('Enter');
assert.match(await text('#details .facts'), /Folder\/srv\/shop/);
same((await rows('.threads'))[2], 'GC Thread#0 | 777 | 250 ms | 50.0k | 500 | 99.0%');
same((await rows('.execs'))[1], 'env launcher.sh | 50.0k | 500 | 99.0%');
await search('');
await choose('#layout', 'By program');
same([(await labels())[0], (await column('COUNT'))[0]], ['postgres: ann shop', '2']);
END
}

@test "every figure has the marks and the notes that the text gives it" {
    page 'build | .[1] |= estimated(0.5) | .[2] |= partial("it was cut short")
        | .[3] |= not_counted("it ran as another user") | .[4].own["l1d-misses"] = 2000000
        | .[5].exit = {code: 3} | run | simulated | .notices = ["a notice"]'
    "$PAPITREE" --load run.json -o text
    steps <<'END'
const lines = read('text').split('\n').filter(line => /^ *(10\d|total) /.test(line));
same(lines.length, 7);
for (const heading of ['L1d HIT', 'L1d MISS', 'SHARE', 'VS PARENT'])
  (await column(heading)).forEach((figure, i) =>
    assert(!figure || lines[i].split(/ +/).includes(figure), `${figure} is not in ${lines[i]}`));
same((await column('L1d HIT')).slice(1, 4).map(figure => figure.replace(/[\d.%]+/, 'N')), ['~N', '*N', '-']);
for (const note of ['it was cut short', 'it ran as another user', 'a notice']) assert((await text('#notes')).includes(note), note);
assert.match(await text('#facts .badge'), /Simulated/);
same(await text('#rows .badge'), 'exit 3');
END
}

@test "runs with no events, with CPUs, of the system and of several ranks each get a fitting page" {
    local cpus='.cpus = [{cpu: 0, totals: counts(1000; 100)}, {cpu: 3, totals: counts(3000; 900)}] | .totals = counts(4000; 1000)'
    page "build | run | .scope = \"system\" | .processes = [] | .command = [] | $cpus"
    mv page.html system.html
    page "build | map(.own[] = null) | run | .scope = \"tree-by-cpu\" | $cpus"
    mv page.html by-cpu.html
    made_run 0.json 'build | run | .rank = 0'
    made_run 1.json 'build | run | .rank = 1'
    "$PAPITREE" -q --load 0.json 1.json --html ranks.html
    "$PAPITREE" -q --source=none --html page.html -- sh -c '/bin/true; /bin/true; exit 0'
    steps <<'END'
same((await labels()).length, 3);
assert.match((await column('CPU'))[0], /\d m?s$/);
assert.doesNotMatch(await text('#headings'), /HIT/);
for (const file of ['system.html', 'by-cpu.html']) {
  await browser.open(file);
  same((await browser.texts('#cpus td')).join(), 'CPU 0,1000,100,90.0%,CPU 3,3000,900,70.0%,total,4000,1000,75.0%');
  same((await labels()).length, file === 'system.html' ? 0 : 6);
  assert.doesNotMatch(await text('#headings'), /HIT/);
}
await browser.open('ranks.html');
await browser.click('#collapse');
assert.match((await labels()).slice(1).join(), /^rank 0.*,rank 1/);
same(await column('L1d MISS'), ['810.0k', '405.0k', '405.0k', '810.0k']);
END
}

@test "50,000 processes, wide or deep, are all reachable while only a screenful is drawn" {
    # shellcheck disable=SC2016
    page '[process(null; ["make"]; counts(5000; 1))] + [range(1; 50000) as $i
        | process(if $i < 30000 then 0 else $i - 1 end; ["cc", "\($i).c"]; counts(100000; $i * 7919 % 50021))
        | during($i / 100 | floor; 500 + $i % 500)] | run'
    WORST=$(field '.processes | max_by(.own["l1d-misses"]).argv | join(" ")') steps <<'END'
await tabTo('#grid');
await browser.press('End');
same(await selected(), 'cc 49999.c');
assert(await browser.evaluate(() => document.querySelectorAll('*').length) < 2000);
await browser.press('/', ...'31234.', 'Enter');
same([await selected(), await text('#matches')], ['cc 31234.c', '1 match']);
await browser.press('/', 'Escape');
await choose('#layout', 'Flat list');
await sortBy('L1d MISS');
same((await labels())[0], env.WORST);
END
}
