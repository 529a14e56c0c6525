# The page of --html for --breakdown, --working-set, --contention, --fast and windows.
load page

@test "the breakdown is shown for a process, a subtree, a program and a region" {
    page broken_down
    steps <<'END'
const parts = async () => (await browser.texts('.breakdown .part-names > *')).map(part => part.match(/[\d.]+/)[0]).join(' ');
await onBothScreens(async () => {
  await browser.click('#row-1 .code');
  same(await parts(), '30.0 10.0 55.0 1.0 4.0 0.50');
  assert.match(await text('.breakdown'), /estimate.*55.0% mispredicted branches.*IPC 0.50/);
  same(await browser.evaluate(() => Math.round(100 * document.querySelector('.parts .part-2').offsetWidth / document.querySelector('.parts').offsetWidth)), 55);
  await browser.click('#subtree');
  await browser.click('#row-0 .code');
  same(await parts(), '34.0 32.0 22.0 0.4 11.6 0.60');
  await choose('#layout', 'By program');
  await browser.click('#row-0 .code');
  same([await selected(), await parts()], ['pack', '30.0 40.0 27.5 0.5 2.0 0.50']);
  await choose('#layout', 'By region');
  same([await selected(), await parts()], ['sort', '10.0 30.0 60.0 0.0 0.0 1.00']);
  assert(await browser.evaluate(() => document.documentElement.scrollWidth) <= (browser.touch ? 390 : 1280));
});
await browser.open('page.html');
same(await column('BRANCHES'), ['0.0%', '55.0%', '0.0%', '22.0%']);
END
}

@test "each counted function of a real run has its breakdown, as in the text" {
    need_translator
    "$PAPITREE" --source=sim --breakdown --stacks -o text --html page.html -- \
        "$WORKLOADS/kernels" chase-random 4096 300000 >/dev/null
    steps <<'END'
const line = read('text').split('\n').find(row => row.includes(' chase ('));
const [, , ipc, ...parts] = line.trim().split(/ +/).slice(0, 8);
await onBothScreens(async () => {
  const names = await browser.texts('.functions > .entries > li:first-child .part-names > *');
  same(names, [...['work', 'misses', 'branches', 'code', 'kernel'].map((name, i) => `${parts[i]} ${name}`), `IPC ${ipc}`]);
  assert(parseFloat(parts[1]) > 50, line);
});
END
}

@test "a figure for another cache size says that it comes from the curves" {
    page '[process(null; ["sort"]; modelled(80000; 90)) | curved({"64": 80000, "4096": 60000, "8192": 500})] | translated'
    "$PAPITREE" -q --load run.json --sim-cache LLC=6M --html page.html
    steps <<'END'
assert.match(await text('.figures'), /Estimated from the miss curves of a run with other caches \(.*LLC hit rate/);
assert.match(await text('#facts'), /Estimated from a simulation.*LLC=6M/);
END
}

@test "a miss curve is read by mouse, key and finger, beside its parent's and the run's caches" {
    page '[(process(null; ["server"]; modelled(4000; 9)) | curved({"64": 4000, "256": 10})),
        (process(0; ["worker"]; modelled(80000; 90)) | curved({"64": 80000, "4096": 60000, "8192": 500})),
        process(0; ["idle"]; modelled(4; 0))] | translated'
    steps <<'END'
const reading = async () => (await browser.texts('.curve .reading > *')).join('');
const at = async kib => (await browser.evaluate(part => {
  const {clientWidth} = document.querySelector('.curve canvas');
  return (AXIS_MARGIN + part * (clientWidth - 2 * AXIS_MARGIN)) / clientWidth;
}, Math.log2(kib / 64) / 14));
await onBothScreens(async () => {
  same(await column('WORKING SET'), ['256 KiB', '8.0 MiB', '', '8.0 MiB']);
  same([await text('.curve h3'), await reading()], ['Working set: 8 MiB (estimate)', 'With 8 MiB: this process 500 misses its parent 10 misses']);
  await browser.click('.curve canvas', [await at(4096), 0.5]);
  same(await reading(), 'With 4 MiB: this process 60.0k misses its parent 10 misses');
  /* The LLC has 32 MiB. */
  const width = await browser.evaluate(() => document.querySelector('.curve canvas').clientWidth);
  same(await pixel('.curve canvas', (Math.round(width * await at(32768)) + 0.5) / width, 0.5), [0x7d, 0x52, 0x00, 255]);
});
await browser.open('page.html');
await tabTo('.curve canvas');
await browser.press('Home');
same(await reading(), 'With 64 KiB: this process 80.0k misses its parent 4000 misses');
await browser.press('End');
same(await reading(), 'With 1 GiB: this process 500 misses its parent 10 misses');
await browser.click('#row-2 .code');
same(await text('.curve'), '');
END
}

@test "figures beside others are shown, and summed from their counts" {
    # shellcheck disable=SC2016
    page 'def job($misses; $llc; $cost): process(0; ["cc1"]; modelled($misses; 9) + {"miss-cost": 1000000})
            | curved({"64": $misses, "20480": 10}) | .beside_others = {"l2-misses": ($misses / 2), "llc-misses": $llc, "miss-cost": $cost};
        [process(null; ["make"]; modelled(4000; 9) + {"miss-cost": 1000}), job(40000; 18000; 3000000), job(160000; 42000; 2000000)] | translated'
    "$PAPITREE" --load run.json -o text
    steps <<'END'
same([await column('BESIDE OTHERS'), await column('COST BESIDE')], [['', '10.0%', '47.5%', '40.0%'], ['', '3.0x', '2.0x', '2.5x']]);
assert((await rows('.figures')).includes('LLC hit rate beside others | 10.0% | '));
const findings = await browser.texts('#contention p');
assert(findings.length > 0);
for (const finding of findings) assert(read('text').replace(/\s+/g, ' ').includes(finding), finding);
await choose('#layout', 'By program');
same([await column('BESIDE OTHERS'), await column('COST BESIDE')], [['40.0%', '', '40.0%'], ['2.5x', '', '2.5x']]);
END
}

@test "the estimates of --fast have their errors, also in sums, and a swamped rate is not shown" {
    # shellcheck disable=SC2016
    page 'def job($name; $error; $bias): process(0; [$name]; counts(1000000; 100000))
            | .status = {"l1d-misses": {state: "estimated", coverage: 0.1, error: $error, bias: $bias}};
        [process(null; ["make"]; counts(1000; 10)), job("sort"; 4000; 1000), job("sort"; 5000; 1000), job("vague"; 150000; 0)]
        | translated | .fast = true'
    steps <<'END'
same((await column('L1d MISS')).slice(1, 3), ['~100.0k\u00b14%', '~100.0k\u00b15%']);
same((await column('L1d HIT')).slice(0, 4), ['99.0%', '~90.0%\u00b10.4', '~90.0%\u00b10.5', '~?']);
await browser.click('#row-3 .code');
assert.match(await text('.figures'), /Too uncertain to show as a rate.*\(L1d hit rate\)/);
await choose('#layout', 'By program');
/* The noise of 3,000 and 4,000 makes 5,000, and the bias is 2,000. */
same([(await column('L1d MISS'))[0], (await column('L1d HIT')).slice(0, 2)], ['~200.0k\u00b14%', ['~90.0%\u00b10.4', '~?']]);
await usePhone();
same(await browser.evaluate(() => [...document.querySelectorAll('.row > :not(:first-child)')].filter(cell => cell.scrollWidth > cell.clientWidth + 1).length), 0);
END
}

@test "the page says which window was counted, and greys the rest of the timeline" {
    page 'build | run | .windows = [{start_ns: 250000000, end_ns: 750000000}]'
    steps <<'END'
await onBothScreens(async () => {
  same([await text('#facts .badge'), await text('#window-key')], ['Counted only from 250 ms to 750 ms', ' not counted']);
  const colour = async time => `${await pixel('#lanes', ...await onTimeline(time, 0, 3))}`;
  same([await colour(0.3) === await colour(0.7), await colour(0.7) === await colour(0.8), await colour(0.22) === await colour(0.8)], [true, false, true]);
});
END
}
