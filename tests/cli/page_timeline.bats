# The timeline and the charts of --html.
load page

@test "the timeline is darker where more accesses miss, selects on a click and zooms on a drag" {
    page 'build | run'
    steps <<'END'
await onBothScreens(async () => {
  const at = (time, lane = 2) => onTimeline(time, lane, 3);
  const lightness = async place => (await pixel('#lanes', ...await place)).slice(0, 3).reduce((a, b) => a + b);
  const [make, a, b] = [await lightness(at(0.4, 0)), await lightness(at(0.4)), await lightness(at(0.8))];
  assert(make > a && a > b, `${make} ${a} ${b}`);
  await browser.click('#collapse');
  same((await labels()).length, 3);
  await browser.click('#lanes', await at(0.95));
  same(await selected(), 'as -o b.o');
  await browser.drag('#lanes', await at(0.1), await at(0.4));
  await browser.click('#lanes', await at(0.95));
  same([await selected(), await text('#chosen .code')], ['cc1 a.c', 'cc1 a.c']);
  await browser.click('#details .facts .link');
  same(await selected(), 'cc -c a.c');
});
END
}

@test "the timeline selects by keyboard, and follows the table" {
    page 'build | run'
    steps <<'END'
await tabTo('#lanes');
for (const [key, label] of [['ArrowRight', 'as -o b.o'], ['ArrowUp', 'cc -c b.c'], ['ArrowLeft', 'cc -c a.c'], ['ArrowDown', 'cc1 a.c']]) {
  await browser.press(key);
  same(await selected(), label);
}
assert.match(await text('#chosen'), /^cc1 a.c 500 ms from 0 s, L1d HIT 90.0%/);
await browser.press('+', '+', '+', '+', 'Enter', 'End', 'Home');
await browser.click('#lanes', await onTimeline(0.5, 2, 3));
same([await selected(), await text('#unzoom')], ['as -o b.o', 'Whole run']);
END
}

@test "a double click on the timeline zooms out, and keeps the search, the layout and the selection" {
    page 'build | run'
    steps <<'END'
await choose('#layout', 'Flat list');
await search('a.c');
await browser.press('Enter');
await browser.click('#zoom-in');
same(await text('#unzoom'), 'Whole run');
await browser.doubleClick('#lanes', await onTimeline(0.5, 0, 3));
same([await text('#unzoom'), await labels(), await selected()], ['', ['cc -c a.c', 'cc1 a.c'], 'cc -c a.c']);
await browser.click('#lanes', await onTimeline(0.7, 2, 3));
same([await labels(), await text('#matches')], [['cc -c a.c', 'cc1 a.c', 'cc1 b.c'], '2 matches']);
END
}

@test "a crash too short to see has a mark on the timeline, which selects it" {
    page 'jobs(3000) | .[1777].exit = {signal: 11} | run'
    steps <<'END'
await onBothScreens(async () => {
  const RED = [0xbd, 0x22, 0x30, 255], end = 4450 / 7510;
  same([await text('#crash-key'), await text('#failure-key')], ['\u00d7 crashed', '']);
  const [across, down] = await onTimeline(end, 1, 5);
  same(await pixel('#lanes', across, down - 0.035), RED);
  await browser.click('#lanes', [across + 0.005, down]);
  same(await selected(), 'cc1 unit1776.c');
});
same((await rows('#steps')).slice(6), ['746 other steps |  | 7.46 s | 99.3% | ']);
END
}

@test "the critical path is marked on the timeline, listed, and found by a search" {
    page 'diamond | run'
    steps <<'END'
await onBothScreens(async () => {
  same((await rows('#steps')).slice(1), ['slow | 0 s | 700 ms | 70.0% | 0.6', 'link | 700 ms | 300 ms | 30.0% | 0.0']);
  const marked = async (time, lane) =>
    `${await pixel('#lanes', ...await onTimeline(time, lane + 0.33, 4))}` === `${[0x0b, 0x7a, 0x5e, 255]}`;
  const lanes = async time => (await Promise.all([0, 1, 2, 3].map(lane => marked(time, lane)))).flatMap((is, lane) => is ? lane : []);
  for (const [time, label] of [[0.05, 'slow'], [0.85, 'link']]) {
    const [lane, ...others] = await lanes(time);
    same(others, []);
    await browser.click('#lanes', await onTimeline(time, lane, 4));
    same(await lanes(time), [lane]);
    same([await selected(), await text('#details .critical')], [label, 'critical path']);
  }
  await browser.click('#steps .link');
  same(await selected(), 'slow');
});
await search('is:critical');
same(await labels(), ['make -j4', 'slow', 'link']);
END
}

@test "a build opens with the longest step of its critical path in view, and no outline covers the path" {
    page '[process(null; ["make"]; counts(100000; 1000)), (process(0; ["cc"]; counts(100000; 1000)) | during(0; 200)),
        (process(0; ["cc"]; counts(100000; 9000)) | during(200; 1000))]
        + [range(20) | process(0; ["idle"]; counts(100000; 1000)) | during(0; 100)] | run'
    steps <<'END'
same([await inSight('#longest-step .link'), await inSight('#steps tbody tr')], [true, true]);
assert.match(await text('#longest-step'), /cc \(102\), 800 ms, 80.0% of the run/);
assert.match((await rows('#steps'))[1], /^cc \| 200 ms \| 800 ms/);
await choose('#layout', 'By program');
await browser.click('#row-1');
same(await selected(), 'cc');
const colours = await browser.evaluate(() => {
  const {data} = $('lanes').getContext('2d').getImageData($('lanes').width * 0.6, 0, 1, $('lanes').height);
  return Array.from({length: data.length / 4}, (_, y) => `${data.slice(4 * y, 4 * y + 3)}`);
});
assert(colours.filter(colour => colour === `${[0x0b, 0x7a, 0x5e]}`).length >= 2);
END
}

@test "the timeline stays still when a finger selects a process that the table had hidden" {
    page 'build | run'
    steps <<'END'
await usePhone();
await browser.click('#collapse');
const top = () => browser.evaluate(() => $('lanes').getBoundingClientRect().top);
await browser.evaluate(() => $('lanes').scrollIntoView({block: 'end'}));
const before = await top();
for (const [time, label] of [[0.3, 'cc1 a.c'], [0.95, 'as -o b.o']]) {
  await browser.click('#lanes', await onTimeline(time, 2, 3));
  same([await text('#details h2'), await top()], [label, before]);
}
END
}

@test "one match among 3,000 processes has a ring on the timeline, which selects it" {
    page 'jobs(3000) | run'
    steps <<'END'
await onBothScreens(async () => {
  await search('unit1776.c');
  const [across, down] = await onTimeline(4445 / 7510, 1, 5);
  const width = await browser.evaluate(() => $('lanes').clientWidth);
  same(await pixel('#lanes', across + 8 / width, down), [0x25, 0x63, 0xd9, 255]);
  await browser.click('#lanes', [across + 6 / width, down]);
  same(await selected(), 'cc1 unit1776.c');
});
END
}

@test "a burst that is narrower than a pixel is drawn, and can be pointed at" {
    # shellcheck disable=SC2016
    page 'build | run | .elapsed_ns = 30e9
        | .intervals = [range(3000) as $i | interval(10 * $i + 10; counts(10000; if $i % 250 == 125 then 5000 else 0 end))]'
    steps <<'END'
const misses = '#charts figure:nth-child(2) canvas';
const peaks = (selector, y) => browser.evaluate((wanted, y) => {
  const canvas = document.querySelector(wanted), {data} = canvas.getContext('2d').getImageData(0, y, canvas.width, 1);
  return Array.from({length: canvas.width}, (_, x) => +(data[4 * x + 2] - data[4 * x] > 100 && data[4 * x + 3] > 200)).join('').match(/1+/g).length;
}, selector, y);
await onBothScreens(async () => {
  same([await peaks(misses, 25), await peaks('#charts figure:nth-child(3) canvas', 25)], [12, 12]);
  await browser.click(misses, [(await onTimeline(1625.5 / 3000, 0, 1))[0] + 0.004, 0.5]);
  same([await text('#marked'), (await browser.texts('#charts .reading'))[1]], ['16.25 s to 16.26 s', '5000 (500.0k/s)']);
});
for (let i = 0; i < 3; i++) await browser.click('#zoom-in');
assert(parseFloat(await text('#marked')) < 30 / 8);
END
}

@test "charts have a scale, and give each interval's count and rate to a mouse, a key and a finger" {
    page 'build | run | .intervals = [
        (interval(500; counts(10000; 1000)) | .processes = [{id: 0, cpu_ns: 50000000, own: counts(4000; 200)},
                                                            {id: 1, cpu_ns: 400000000, own: counts(6000; 800)}]),
        (interval(750; counts(10000; 4000)) | .processes = [{id: 1, cpu_ns: 500000000, own: counts(10000; 4000)}]),
        interval(1000; counts(0; 0))]'
    steps <<'END'
const misses = '#charts figure:nth-child(3) canvas', readings = () => browser.texts('#charts .reading');
const [first, second] = [['450 ms (900 ms/s)', '10.0k (20.0k/s)', '1000 (2000/s)', '90.0%'],
  ['500 ms (2.00 s/s)', '10.0k (40.0k/s)', '4000 (16.0k/s)', '60.0%']];
same(await browser.texts('#charts b'), ['CPU per second', 'L1d ACC per second', 'L1d MISS per second', 'L1d HIT']);
same((await browser.texts('#charts .scale'))[2], '0 to 16.0k');
const filled = async across => (await pixel(misses, across, 0.3))[3] > 0;
same([await filled(0.26), await filled(0.66)], [false, true]);
await browser.hover(misses, [0.6, 0.5]);
same(await browser.texts('#tip > :not(:empty)'), ['L1d MISS: 4000 (16.0k/s)', '500 ms to 750 ms']);
await tabTo('#charts');
await browser.press('Home');
same([await readings(), await text('#marked')], [first, '0 s to 500 ms']);
await browser.press('ArrowRight');
same(await readings(), second);

await usePhone();
await browser.click(misses, [0.6, 0.5]);
same(await readings(), second);
await browser.click(misses, [0.2, 0.5]);
await choose('#series', 'Selected row');
await browser.click('#row-0 .code');
same(await readings(), ['50 ms (100 ms/s)', '4000 (8000/s)', '200 (400/s)', '95.0%']);
await browser.click('#subtree');
same(await readings(), first);
await choose('#layout', 'By program');
await browser.click('#row-1 .code');
same([await selected(), (await readings())[2]], ['cc', '800 (1600/s)']);
await browser.evaluate(() => document.querySelector('#charts figure:nth-child(2)').scrollIntoView());
assert(await inSight('#marked'));
END
}

@test "an interval late in a long run is named with digits enough to tell its ends apart" {
    page 'build | run | .elapsed_ns = 3600.5e9
        | .intervals = [interval(3600250; counts(10000; 1000)), interval(3600500; counts(10000; 1000))]'
    steps <<<"same(await text('#marked'), '3600.25 s to 3600.5 s');"
}
