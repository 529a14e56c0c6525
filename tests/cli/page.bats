# --html, used in headless Chromium as a person would use it. tests/browser/drive.js has the words
# that the steps use, and fails a test whose page throws, opens a dialog or requests anything.
load helpers
load made_runs

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_program chromium
    need_program node
}

# page FILTER [JQ-OPTION]...: writes a made-up run as page.html
page() {
    made_run run.json "$@"
    "$PAPITREE" -q --load run.json --html page.html
}

steps() {
    local status=0
    timeout 240 node "$ROOT/tests/browser/drive.js" page.html || status=$?
    ((status != 77)) || skip "Chromium's sandbox does not work for this user"
    return "$status"
}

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

@test "the keyboard alone walks, folds, sorts, searches and zooms" {
    page 'build | run'
    steps <<'END'
const tabTo = async selector => {
  for (let i = 0; !await browser.evaluate(wanted => document.activeElement.matches(wanted), selector); i++) {
    assert(i < 40, `Tab never reaches ${selector}`);
    await browser.press('Tab');
  }
};
await tabTo('#grid');
await browser.press('ArrowDown', 'ArrowRight');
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

@test "the timeline is darker where more accesses miss, selects on a click and zooms on a drag" {
    page 'build | run'
    steps <<'END'
const lightness = async (across, down) => (await pixel('#lanes', across, down)).slice(0, 3).reduce((a, b) => a + b);
const [make, a, b] = [await lightness(0.4, 0.13), await lightness(0.4, 0.62), await lightness(0.8, 0.62)];
assert(make > a && a > b, `${make} ${a} ${b}`);
await browser.click('#collapse');
same((await labels()).length, 3);
await browser.click('#lanes', [0.7, 0.62]);
same(await selected(), 'cc1 b.c');
assert.match(await text('#details'), /300,000/);
await browser.drag('#lanes', [0.1, 0.62], [0.4, 0.62]);
await browser.click('#lanes', [0.7, 0.62]);
same(await selected(), 'cc1 a.c');
await browser.click('#details .link');
same(await selected(), 'cc -c a.c');
END
}

@test "every figure has the marks and the notes that the text gives it" {
    page 'build | .[1] |= estimated(0.5) | .[2] |= partial("it was cut short")
        | .[3] |= not_counted("it ran as another user") | .[4].own["l1d-misses"] = 2000000
        | .[5].exit = {code: 3} | run | simulated | .notices = ["a notice"]'
    "$PAPITREE" --load run.json -o text
    steps <<'END'
const rows = read('text').split('\n').filter(line => /^ *(10\d|total) /.test(line));
same(rows.length, 7);
for (const heading of ['L1d HIT', 'L1d MISS', 'SHARE', 'VS PARENT'])
  (await column(heading)).forEach((figure, i) =>
    assert(!figure || rows[i].split(/ +/).includes(figure), `${figure} is not in ${rows[i]}`));
same((await column('L1d HIT')).slice(1, 4).map(figure => figure.replace(/[\d.%]+/, 'N')), ['~N', '*N', '-']);
for (const note of ['it was cut short', 'it ran as another user', 'a notice']) assert((await text('#notes')).includes(note), note);
assert.match(await text('#facts .badge'), /Simulated/);
same(await text('#rows .badge'), 'exit 3');
END
}

@test "markup in any text of a run stays text" {
    local evil='</script><!--<script><img src=x onerror=alert(1)>"&amp;'
    # shellcheck disable=SC2016
    page '{function: $evil, object: $evil, file: $evil, line: 1} as $frame
        | [process(null; [$evil, {hex: "ff0a1b"}, "a\u202eb"]; {($evil): 5})
           | .crash = [$frame] | .profile = {frames: [$frame], lost_samples: 0, stacks: [{frames: [0, 0], samples: 1, weight: 1}]},
           (process(0; [$evil]; {($evil): 5}) | not_counted($evil))]
        | run | .notices = [$evil] | .host = $evil | .recipe = $evil | .sampled_event = $evil' --arg evil "$evil"
    EVIL=$evil steps <<'END'
for (const place of ['#notes', '#machine', '#facts', '#headings', '#details .command', '.crash', '.functions'])
  assert((await text(place)).includes(process.env.EVIL), place);
assert.match(await text('#details .command'), /^[ -~]*\\xff[ -~]*$/);
same(await browser.evaluate(() => [document.images.length, document.scripts.length]), [0, 2]);
END
}

@test "the selected process shows its top functions and the stack of its crash" {
    page 'def frame($name): {function: $name, object: "/bin/cc1", file: "/src/\($name).c", line: 7};
        build | .[2].profile = {frames: [frame("main"), frame("parse"), frame("emit")], lost_samples: 4,
            stacks: [{frames: [2, 0], samples: 30, weight: 100}, {frames: [1, 0], samples: 20, weight: 900}]}
        | .[4] += {exit: {signal: 11}, crash: [frame("fold"), frame("main")]}
        | run | .sampled_event = "l1d-misses"'
    steps <<'END'
same(await text('.functions, .crash'), '');
await browser.click('#row-2');
same(await browser.texts('.functions .code'), ['parse', 'emit']);
same(await browser.texts('.functions .meter'), ['90.0%', '10.0%']);
assert.match(await text('#details'), /50 samples of l1d-misses, 4 more lost.*parse\.c:7.*called by main/);
await browser.click('#row-4');
assert.match(await text('#details .badge'), /SIGSEGV/);
same(await browser.texts('.crash li'), ['fold  fold.c:7', 'main  main.c:7']);
END
}

@test "intervals are charted for the whole run and for the selected process" {
    page 'build | run | .intervals = [
        (interval(500; counts(10000; 1000)) | .processes = [{id: 0, own: counts(4000; 200)}, {id: 1, own: counts(6000; 800)}]),
        interval(750; counts(10000; 4000)), interval(1000; counts(0; 0))]'
    steps <<'END'
same(await browser.texts('#charts figcaption > *'),
  ['L1d ACC per second', 'up to 40.0k', 'L1d MISS per second', 'up to 16.0k', 'L1d HIT', '60.0% to 90.0%']);
const filled = async across => (await pixel('#charts figure:nth-child(2) canvas', across, 0.3))[3] > 0;
same([await filled(0.26), await filled(0.66)], [false, true]);
await choose('#series', 'Selected process');
same(await browser.texts('#charts figcaption .dim'), ['up to 8000', 'up to 400', '95.0% to 95.0%']);
END
}

@test "at any size of window, no figure is cut off and no details overlap" {
    jq '.processes[2].own.instructions = 999.9e6 | .processes[2].max_rss_kib = 999000
        | .processes[2].status.instructions = {state: "estimated", coverage: 0.5}' \
        "$ROOT/tests/fixtures/format-1.json" | "$PAPITREE" -q --load - --html page.html
    steps <<'END'
for (const [width, height] of [[1920, 1080], [1280, 720], [800, 1200]]) {
  await browser.open('page.html', {width, height});
  await browser.click('#more');
  await browser.click('#row-2 .code');
  same(await browser.evaluate(() =>
    [...document.querySelectorAll('.row:not(#headings) > :not(:first-child)')]
      .filter(cell => cell.scrollWidth > cell.clientWidth).map(cell => cell.textContent)), []);
  const boxes = await browser.evaluate(() => [...$('details').children].map(block => block.getBoundingClientRect().toJSON()));
  same(boxes.length, 3);
  for (const [a, b] of [[0, 1], [0, 2], [1, 2]].map(pair => pair.map(i => boxes[i])))
    assert(a.right <= b.left + 1 || b.right <= a.left + 1 || a.bottom <= b.top + 1, `they overlap at ${width}`);
}
END
}

@test "the page follows the system's light or dark, and its button overrules that" {
    page 'build | run'
    steps <<'END'
const isDark = () => browser.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
same(await isDark(), false);
await browser.open('page.html', {scheme: 'dark', width: 400});
same(await isDark(), true);
same(await browser.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
await browser.click('#theme');
same(await isDark(), false);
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
await browser.click('#row-0');
await browser.press('End');
same(await selected(), 'cc 49999.c');
assert(await browser.evaluate(() => document.querySelectorAll('*').length) < 2000);
await browser.press('/', ...'31234.', 'Enter');
same([await selected(), await text('#matches')], ['cc 31234.c', '1 match']);
await browser.press('/', 'Escape');
await choose('#layout', 'Flat list');
await sortBy('L1d MISS');
same((await labels())[0], process.env.WORST);
END
}
