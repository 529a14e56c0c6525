# The flame graph of --html.
load page

@test "a frame is as wide as its share, and a click or a tap zooms in and out" {
    page profiled
    steps <<'END'
await onBothScreens(async () => {
  same(await frame(), 'all: 100.0% of the sampled L1d misses, 29,800 samples');
  const filled = async (across, row) => (await pixel('#frames', ...await onFlame(across, row)))[3] > 0;
  same([await filled(0.88, 3), await filled(0.92, 3), await filled(0.58, 4), await filled(0.62, 4)], [true, false, true, false]);
  await browser.click('#frames', await onFlame(0.58, 3));
  same(await frame(), 'parse: 60.0% of the sampled L1d misses, 0.0% without its callees, 17,880 samples');
  await browser.click('#frames', await onFlame(0.81, 4));
  assert.match(await frame(), /^lex: 50.0%/);
  await browser.click('#frames', await onFlame(0.5, 2));
  assert.match(await frame(), /^main: 100.0% .* 10.0% without its callees/);
  await browser.click('#frames', await onFlame(0.62, 3));
  assert.match(await frame(), /^emit: 30.0%/);
  await browser.click('#flame-reset');
  assert.match(await frame(), /^all/);
});
await browser.open('page.html');
await browser.hover('#frames', await onFlame(0.7, 3));
assert.match(await text('#tip'), /^emit30.0%/);
END
}

@test "the flame graph is of a process, a subtree, a program or the whole run" {
    page 'profiled | .processes[2].profile.lost_samples = 7'
    steps <<'END'
const samples = async () => (await frame()).replace(/.*misses, /, '');
await browser.click('#row-2 .code');
same(await samples(), '10,000 samples, 7 more lost');
await browser.click('#row-0 .code');
same(await frame(), 'No samples fell here.');
await browser.click('#row-3 .code');
same(await samples(), '200 samples');
await browser.click('#subtree');
same(await samples(), '30,000 samples');
await browser.click('#row-4 .code');
await choose('#flame-scope', 'Program: cc1');
same(await samples(), '39,800 samples, 7 more lost');
await browser.click('#frames', await onFlame(0.1, 3));
assert.match(await frame(), /^parse: 60.0% .* 15.1% without/);
await browser.click('#facts .link');
same([await samples(), await inSight('#flame-reading')], ['40,000 samples, 7 more lost', true]);
await browser.click('#frames', await onFlame(0.999, 1));
assert.match(await frame(), /^cc: 0.5%/);

await choose('#layout', 'By program');
await choose('#flame-scope', 'Selected row: cc1');
await search('b.c');
same(await samples(), '29,800 samples');
END
}

@test "the keyboard walks and zooms the flame graph, and a search counts no sample twice" {
    page profiled
    steps <<'END'
const name = () => text('#flame-reading .code'), width = () => browser.evaluate(() => Math.round(100 * $('flame-cursor').offsetWidth / $('frames').clientWidth));
await tabTo('#frames');
for (const [key, wanted, percent] of [['ArrowDown', 'cc1', 100], ['ArrowDown', 'main', 100], ['ArrowDown', 'parse', 60], ['ArrowRight', 'emit', 30],
  ['ArrowRight', 'emit', 30], ['ArrowDown', 'emit', 30], ['ArrowLeft', 'parse', 60], ['Enter', 'parse', 100], ['ArrowDown', 'lex', 83],
  ['-', 'main', 100], ['ArrowUp', 'cc1', 100], ['Escape', 'all', 100]]) {
  await browser.press(key);
  same([key, await name(), await width()], [key, wanted, percent]);
}
await type('#flame-search', 'PARS');
same(await text('#flame-matches'), '60.0% in 1 frame');
const isMatch = async across => `${await pixel('#frames', ...await onFlame(across, 3))}` === `${[0xff, 0xb8, 0x1f, 255]}`;
same([await isMatch(0.5), await isMatch(0.8)], [true, false]);
for (const [query, matches] of [['"pars"', 'no match'], ['"emit"', '30.0% in 1 frame']]) {
  await type('#flame-search', query);
  same(await text('#flame-matches'), matches);
}
await type('#flame-search', 'lex');
same(await text('#flame-matches'), '60.0% in 2 frames');
for (const share of ['50.0%', '10.0%', '50.0%']) {
  await browser.press('Enter');
  assert((await frame()).startsWith(`lex: ${share}`));
}
await type('#flame-search', 'spawn/');
await browser.press('Enter');
same([await text('#flame-matches'), await focused('#flame-search')], ['no match', true]);
END
}

@test "a frame that is too narrow or too deep to draw is found by a search" {
    # shellcheck disable=SC2016
    page 'build | .[4].profile = {lost_samples: 0, frames: [frame("main", "walk", "needle", "f\(range(20000))"; 1)],
            stacks: ([{frames: ([2] + [range(5000) | 1] + [0]), samples: 1, weight: 1}]
                     + [range(20000) as $i | {frames: [$i + 3, 0], samples: 1, weight: 10}])}
        | run | .sampled_event = "l1d-misses"'
    steps <<'END'
await onBothScreens(async () => {
  await type('#flame-search', 'needle');
  same(await text('#flame-matches'), '<0.1% in 1 frame');
  assert(await browser.evaluate(y => {
    const {data} = $('frames').getContext('2d').getImageData(0, y * $('frames').height, $('frames').width, 1);
    return data.some((red, i) => i % 4 === 0 && red > data[i + 2] + 50);
  }, (await onFlame(0, 3))[1]), 'the match has no colour');
  await browser.press('Enter');
  assert.match(await frame(), /^needle: <0.1% .* 1 sample$/);
  const {top, bottom} = await browser.evaluate(() => $('flame-cursor').getBoundingClientRect().toJSON());
  assert(top > 0 && bottom <= await browser.evaluate(() => innerHeight) + 1);
  assert(await inSight('#flame-reading'));
});
END
}
