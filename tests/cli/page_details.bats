# What the page of --html says in words, and its details of one process.
load page

@test "the page opens with the text's conclusion, and says SHARE and VS PARENT in words" {
    page 'build | run'
    CONCLUSION=$("$PAPITREE" --load run.json 2>&1 | grep '^Most ') steps <<'END'
const versus = 'It misses L1d 15.0 times as often as its parent: 30.0% against 2.0%';
await onBothScreens(async () => {
  same(await text('#conclusion'), `${env.CONCLUSION}. ${versus}.`);
  same(await selected(), 'cc1 b.c');
  same(await text('.meaning'), `It has 74.1% of the run's L1d misses: 300.0k of 405.0k. ${versus}.`);
  assert.match(await text('#key'), /SHARE is .* L1d misses.*VS PARENT is its L1d miss rate/);
  const figures = await rows('.figures');
  same(figures[0], ' | THIS | PARENT');
  assert(figures.includes('L1d hit rate | 70.0% | 98.0%'), figures.join('\n'));
  await browser.click('#row-1 .code');
  await browser.click('#conclusion .link');
  same(await selected(), 'cc1 b.c');
});
await browser.click('#subtree');
same(await browser.evaluate(() => $('row-1').lastChild.title),
  "With its descendants it misses L1d 0.5 times as often as its parent's subtree: 9.3% against 17.6%");
await browser.click('#row-1 .code');
same([(await column('SHARE'))[1], (await column('VS PARENT'))[1]], ['25.2%', '0.5x']);
assert.match(await text('.meaning'), /^With its descendants it has 25.2% .* 102.0k of 405.0k.* 0.5 times/);
await browser.click('#subtree');
assert.match(await text('.meaning'), /^It has 0.5% .* 2000 of 405.0k.* 2.0 times/);
END
}

@test "where the run has a memory cost, the shares, the comparisons and the colours go by it" {
    page analysed
    steps <<'END'
await onBothScreens(async () => {
  same(await column('COST'), ['500.0k', '1.5M', '8.0M', '10.0M']);
  same(await column('SHARE'), ['5.0%', '15.0%', '80.0%', '']);
  same(await column('VS PARENT'), ['', '3.0x', '16.0x', '']);
  assert.match(await text('#conclusion'), /graph.* 16.0 times as much per instruction as its parent: 8.00 cycles against 0.50/);
  assert.match(await text('#key'), /COST is an estimate/);
  const lightness = async time => (await pixel('#lanes', ...await onTimeline(time, 1, 2))).slice(0, 3).reduce((a, b) => a + b);
  assert(await lightness(0.9) < await lightness(0.25));
  assert.doesNotMatch(await text('.figures'), /prefetched lines/);
  await browser.click('.figures .link');
  assert((await rows('.figures')).includes('prefetched lines | 100 | 100'));
});
END
}

@test "a run with a miss cost is ranked by that, and has the text's caveat" {
    # shellcheck disable=SC2016
    page '[(["make"], ["scan"], ["graph"]) as $argv | {make: 1000, scan: 7000, graph: 2000}[$argv[0]] as $cost
        | process(if $argv == ["make"] then null else 0 end; $argv; modelled(100; 9000000 - $cost) + {"miss-cost": $cost})]
        | run | simulated | .sim_engine = "translator" | .sim_model = "cpu"'
    "$PAPITREE" --load run.json -o text
    steps <<'END'
same([await column('SHARE'), await column('VS PARENT')], [['10.0%', '70.0%', '20.0%', ''], ['', '7.0x', '2.0x', '']]);
assert.match(await text('#key'), /an estimate of the cycles lost to .*misses/);
const caveat = await text('#caveat');
assert(caveat && read('text').replace(/\s+/g, ' ').includes(caveat), caveat);
END
}

@test "the details name figures in words, and each note names the figures that it is about" {
    page 'build | .[3] |= estimated(0.5) | run'
    steps <<'END'
await browser.click('#row-5');
same((await rows('.figures')).map(row => row.split(' | ')[0]).filter(name => /L1d/.test(name)).sort(),
  ["L1d accesses", "L1d hit rate", "L1d miss rate against its parent's", "L1d misses", "share of the run's L1d misses"]);
same(await browser.texts('.figures p.dim'), ['A rate of too few events to rank (L1d hit rate).']);
assert.match(await text('.figures p.inexact'), /^Estimated from 50.0% of the time \(the parent's L1d accesses, .*hit rate\).$/);
END
}

@test "a tap on a crash in the header brings its stack into view" {
    page 'jobs(300) | .[177] += {exit: {signal: 11}, crash: [frame("fold"; 7), frame("main"; 9)]} | run'
    steps <<'END'
await onBothScreens(async () => {
  await browser.click('#failures .link');
  same([await inSight('.crash ol'), await focused('.crash')], [true, true]);
});
END
}

@test "the selected process shows its top functions and the stack of its crash" {
    page 'def frame($name): {function: $name, object: "/bin/cc1", file: "/src/\($name).c", line: 7};
        build | .[2].profile = {frames: [frame("main"), frame("parse"), frame("emit")], lost_samples: 4,
            stacks: [{frames: [2, 0], samples: 30, weight: 100}, {frames: [1, 0], samples: 20, weight: 900}]}
        | .[4] += {exit: {signal: 11}, crash: [(frame("fold") | .function += "<\("int, " * 40)>(int)"), frame("main")]}
        | run | .sampled_event = "l1d-misses"'
    steps <<'END'
await browser.click('#row-0');
same(await text('.functions .entries, .crash'), '');
await browser.click('#row-2');
same(await browser.texts('.functions .code'), ['parse', 'emit']);
same(await browser.texts('.functions .meter'), ['90.0%', '10.0%']);
assert.match(await text('#details'), /50 samples of L1d misses, 4 more lost.*parse\.c:7.*called by main/);
await browser.click('#row-4');
assert.match(await text('#details .badge'), /SIGSEGV/);
same(await browser.texts('.crash li'), ['fold<>  fold.c:7', 'main  main.c:7']);
END
}

@test "source lines have their shares, and a file that is missing or newer is said to be" {
    page analysed
    steps <<'END'
await onBothScreens(async () => {
  same(await browser.texts('.source > p'), ['/src/graph.c', '/src/gone.c is missing',
    '/src/edited.c is newer than the program, so lines may have moved']);
  same(await browser.texts('.entries > :first-child .line > *'), [
    '', '87', 'long sum = 0;',
    '60.0%', '88', 'for (edge = node->first; edge; edge = edge->next)',
    '15.0%', '89', '    sum += edge->weight;']);
  same(await browser.texts('.entries > :nth-child(2) .line > *'), ['20.0%', '7', '']);
});
END
}

@test "library code is shown with the user's line that led to it" {
    page 'analysed | .processes[2].profile |= (.frames += [frame("std::get"; 5) | .file = "/usr/include/c++/12/tuple"]
        | .stacks = [{frames: [5, 1, 0], samples: 10, weight: 10}])'
    steps <<'END'
assert.match(await text('.functions'), /std::get  tuple:5 via visit  graph.c:88/);
same(await browser.texts('.line.hot > .dim'), ['88']);
END
}

@test "an inlined helper counts in its function, and a library's function is split among its callers" {
    page 'analysed | .processes[2].profile |= (
        .frames += [(frame("step"; 3) | .file = "/src/edited.c" | .inlined = true),
                    {function: "memcpy", object: "/usr/lib/libc.so.6", file: null, line: 0}]
        | .stacks = [{frames: [5, 1, 0], samples: 4, weight: 40}, {frames: [2, 0], samples: 3, weight: 30},
                     {frames: [6, 1, 0], samples: 2, weight: 20}, {frames: [6, 0], samples: 1, weight: 10}])'
    steps <<'END'
const entries = async () => (await browser.texts('.functions li > .share, .functions li > div > :has(> .link > .name)')).join(' | ');
await onBothScreens(async () => {
  same(await entries(), '70.0% | visit, in inlined step  edited.c:3 | 20.0% | memcpy  libc.so.6 via visit  graph.c:88'
    + ' | 10.0% | memcpy  libc.so.6 via main  graph.c:120');
  same(await browser.texts('.entries > :first-child .path'), ['/src/edited.c', '/src/graph.c']);
  await browser.click('#callees');
  same([await browser.texts('.functions .name'), await browser.texts('.functions .share')], [['main', 'visit', 'memcpy'], ['100.0%', '90.0%', '30.0%']]);
  assert.match((await browser.texts('.callers'))[1], /^70.0% without its callees, 9 samples/);
  assert(await focused('#callees'));
  await browser.click('.functions li:nth-child(2) .link');
  same([await text('#flame-matches'), await inSight('#flame-matches')], ['90.0% in 1 frame', true]);
});
END
}

@test "functions are listed for a process, a program or the whole run, and a long list unfolds" {
    # shellcheck disable=SC2016
    page 'profiled | .processes[0] |= sampled([range(20) as $i | {"main;f\($i)": (1000 - $i)}] | add)'
    steps <<'END'
const top = async () => `${(await browser.texts('.functions .name'))[0]} ${(await browser.texts('.functions .share'))[0]}`;
same(await top(), 'lex 60.0%');
await choose('#list-scope', 'All 2 of cc1');
same(await top(), 'lex 44.9%');
await choose('#list-scope', 'Whole run');
same(await top(), 'lex 42.6%');
await choose('#list-scope', 'All 2 of cc1');
await browser.click('#row-0 .code');
same([await top(), (await browser.texts('.functions .name')).length], ['f0 5.0%', 6]);
await browser.click('.functions summary');
same((await browser.texts('.functions .name')).length, 20);
await choose('#layout', 'By program');
await browser.click('#row-0 .code');
same([await selected(), await top()], ['cc1', 'lex 44.9%']);
await browser.click('#row-1 .code');
same([await selected(), await top()], ['cc', 'spawn 100.0%']);
END
}

@test "a line links to the data that it touches, and the data back to the line" {
    page 'def use($frame; $weight): {frame: $frame, samples: ($weight / 10), weight: $weight, cause: null};
        analysed | .processes[2].data[0].uses = [use(frame("visit"; 88); 540), use(frame("visit"; 89); 150)]
        | .processes[2].data[1].uses = [use(frame("hash"; 7) | .file = "/src/gone.c"; 200), use(frame("visit"; 88); 60), use(frame("gone"; 1); 50)]
        | .processes[1] = .processes[2] + {id: 1, pid: 101}'
    jq '.source_files = []' run.json >plain.json
    "$PAPITREE" -q --load plain.json --html plain.html
    steps <<'END'
const at = line => `[data-line="/src/graph.c:${line}"]`;
await onBothScreens(async () => {
  assert.match(await text(`${at(88)} .touches`), /^90.0% on .*add_edge \(graph.c:31\): pointer chasing\n10.0% on .*visited$/);
  await browser.click(`${at(88)} .touches:last-child .link`);
  same([await focused('[data-object="1"]'), await inSight('[data-object="1"]')], [true, true]);
  same(await browser.texts(':focus .uses'), ['64.5% from hash (gone.c:7)', '19.4% from visit (graph.c:88)', '16.1% from gone (graph.c:1)']);
  same((await browser.texts(':focus .uses .link')).length, 2);
  await browser.click('#callees');
  await browser.click('.data .uses:nth-of-type(4) .link');
  same([await focused(at(89)), await inSight(at(89))], [true, true]);
});
await browser.open('plain.html');
await choose('#layout', 'By program');
assert.match(await text('.data .what'), /^91.6 MiB in 4.0M /);
assert.match(await text(`${at(88)} .touches`), /^That line: 90.0% on /);
await browser.click('.data .uses .link');
assert(await focused(at(88)));
END
}

@test "data has its share, its cause and the stack that allocated it" {
    page analysed
    steps <<'END'
await onBothScreens(async () => {
  same(await browser.texts('.data .share'), ['69.0%', '31.0%']);
  assert.match(await text('.data .what'), /^45.8 MiB in 2.0M .*add_edge \(graph.c:31\), 25% of each line used\n.*visited$/);
  assert.match(await text('.data .cause'), /^pointer chasing: 97%[^\n]*$/);
  same(await text('.data ol'), '');
  await browser.click('.data summary');
  same(await browser.texts('.data ol li'), ['add_edge  graph.c:31', 'main  graph.c:110']);
});
END
}

@test "regions are listed for a process, and summed over the processes that a search finds" {
    page 'analysed | .processes[1].regions = [{name: "solve", calls: 2, own: modelled(4000; 1000000)}]'
    steps <<'END'
same(await column('COST'), ['500.0k', '1.5M', '8.0M', '10.0M']);
same((await rows('.regions')).map(row => row.split(' | ').slice(0, 4).join()),
  ['REGION,CALLS,COST,SHARE', 'solve,1,6.0M,60.0%', 'solve/step,50,2.0M,20.0%']);
await choose('#layout', 'By region');
same(await labels(), ['solve', 'solve/step']);
same([await column('CALLS'), await column('COST')], [['3', '50', ''], ['7.0M', '2.0M', '10.0M']]);
await browser.click('#row-0');
same((await rows('.members')).slice(1), ['graph  | 102 | 6.0M', 'scan  | 101 | 1.0M']);
await search('scan');
same([await labels(), await column('COST')], [['solve'], ['1.0M', '1.5M']]);
END
}

@test "markup in any text of a run stays text" {
    local evil='</script><!--<script><img src=x onerror=alert(1)>"&amp;'
    # shellcheck disable=SC2016
    page '{($evil): 5} as $own | {function: $evil, object: $evil, file: $evil, line: 1} as $frame
        | [process(null; [$evil, {hex: "ff0a1b"}, "a\u202eb"]; {($evil): 9})
           | .title = $evil | .cwd = $evil | .crash = [$frame] | .exit = {signal: 11}
           | .profile = {frames: [$frame], lost_samples: 0, stacks: [{frames: [0, 0], samples: 1, weight: 1}]}
           | .threads = [{tid: (1, 2), name: $evil, cpu_ns: 1, own: $own}]
           | .execs = [{argv: [$evil], start_ns: (1, 2), own: $own}]
           | .regions = [{name: $evil, calls: 1, own: $own}]
           | .data = [{kind: "global", name: $evil, allocation: [], bytes: 1, blocks: 1, samples: 1, weight: 1,
                       line_use: null, cause: {kind: "false-sharing", share: 1, writers: [$frame, $frame]}}],
           (process(0; [$evil]; $own) | during(0; 10) | not_counted($evil))]
        | run | .notices = [$evil] | .host = $evil | .recipe = $evil | .sampled_event = $evil
        | .source_files = [{path: $evil, state: "current", lines: [{number: 1, text: "\($evil)\u202e\u001b"}]}]' \
        --arg evil "$evil"
    EVIL=$evil steps <<'END'
for (const place of ['#notes', '#machine', '#facts', '#headings', '#key', '#conclusion', '.meaning', '#details .command',
  '#details .facts', '.crash', '.functions .name', '.callers', '.source .path', '.line', '.what', '#flame-reading', '.regions', '.threads', '.execs'])
  assert((await text(place)).includes(env.EVIL), place);
for (const place of ['.cause', '#flame-scope']) assert.match(await text(place), /<script>/);
assert.match(await text('#details .command'), /^[ -~]*\\xff[ -~]*$/);
assert.match(await text('.line'), /^[ -~]*$/);
for (const layout of ['By program', 'By region']) await choose('#layout', layout);
same(await browser.evaluate(() => [document.images.length, document.scripts.length]), [0, 2]);
END
}
