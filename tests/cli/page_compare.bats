# The page of --compare OLD NEW --html.
load page

# compared STATUS OLD-FILTER NEW-FILTER [OPTION]...: writes page.html, and expects that exit status
compared() {
    made_run old.json "include \"page_runs\"; $2"
    made_run new.json "include \"page_runs\"; $3"
    run "-$1" "$PAPITREE" -q --compare old.json new.json --html page.html "${@:4}"
}

# cc1 b.c has 200,000 more misses, all in lex, and emit has become a clone. ld takes the place of as.
SLOWER='profiled | .processes | .[4].own["l1d-misses"] = 500000 | .[5].argv = ["ld"]
    | .[4] |= sampled({"main;parse;lex": 349000, "main;parse;parse;lex": 29800, "main;emit.isra.0": 89500, "main": 29800})
    | .[3] |= sampled({}) | run | .sampled_event = "l1d-misses"'

@test "the page has the verdict, the totals, and the processes and functions that changed" {
    compared 1 profiled "$SLOWER" --fail-above l1d-misses=10%
    steps <<'END'
await onBothScreens(async () => {
  assert.match(await text('#headline .worse'), /^over a limit; L1d misses \+49.4%$/);
  assert.match(await text('#verdict .worse'), /^FAILED: l1d-misses went from 405.0k to 605.0k/);
  assert((await rows('#totals')).includes('L1d misses | 405.0k | 605.0k | +49.4%over its limit'));
  same((await rows('.changed')).slice(1, 3), ['make > cc > cc1 b.c (104)', 'L1d misses | 300.0k | 500.0k | +66.7%']);
  same((await rows('.functions'))[1], 'lex in cc1 | 178.8k | 378.8k | 2.1x');
  const [page, frames] = await browser.evaluate(() => [document.documentElement.scrollWidth, $('frames').clientWidth]);
  assert(page <= (browser.touch ? 390 : 1280) && frames > page - 60, `${page} ${frames}`);
  await browser.click('.functions .link');
  same([await text('#flame-matches'), await inSight('#flame-matches')], ['178.8k, then 378.8k', true]);
});
END
}

@test "the differential flame graph colours only what changed beyond noise, and has what vanished" {
    compared 0 profiled "$SLOWER"
    steps <<'END'
const tint = async (across, row) => {
  const [red, , blue] = await pixel('#frames', ...await onFlame(across, row));
  return red > blue + 20 ? 'red' : blue > red + 20 ? 'blue' : 'grey';
};
await onBothScreens(async () => {
  /* Of 998,100 events in both runs, parse has 677,600 and emit 258,900. */
  same([await tint(0.6, 3), await tint(0.9, 3)], ['red', 'grey']);
  await browser.click('#frames', await onFlame(0.8, 3));
  assert.match(await frame(), /^emit: L1d misses .*: 129.4k, then 129.5k \(\+0.08%, within noise\)$/);
  await type('#flame-search', 'spawn');
  await browser.press('Enter');
  assert.match(await frame(), /^spawn: .*: 2000, then 0 \(-100.0%\)$/);
  await browser.press('Escape');
  same(await tint(0.5, 3), 'blue');
  await choose('#flame-scope', 'Widths of the new run');
  await type('#flame-search', 'spawn');
  same(await text('#flame-matches'), 'no match');
});
END
}

@test "long lists unfold, unlike runs are warned of, and runs without stacks have no flame graph" {
    compared 0 'jobs(30) | run' 'jobs(32) | .[1:][].own["l1d-misses"] *= 9 | .[1].exit = {code: 2} | run | .cpu = "Other"'
    steps <<'END'
assert.match(await text('#verdict .inexact'), /^Warning: /);
same([await text('#flame'), await text('.changed h2')], ['', 'Changed: 30 of 31 matched processes']);
same((await browser.texts('.changed .name')).length, 8);
await tabTo('.changed .rest .link');
await browser.press('Enter');
same([(await browser.texts('.changed .name')).length, await inSight(':focus')], [30, true]);
same(await text('.changed .remarks'), 'exit 0, then exit 2');
same((await rows('.appeared'))[1], 'make > cc1 unit31.c (132) |  | 18.3k | new');
END
}

@test "markup in any text of a comparison stays text" {
    export EVIL='</script><img src=x onerror=alert(1)>'
    # shellcheck disable=SC2016
    local both='[process(null; [$ENV.EVIL]; counts(1000000; $n)), process(0; ["a", $ENV.EVIL, {hex: "ff"}]; counts(1000000; $n))]
        | .[1] |= (sampled({($ENV.EVIL): $n}) | .regions = [{name: $ENV.EVIL, calls: 1, own}])
        | run | .sampled_event = "l1d-misses"'
    compared 0 "10000 as \$n | $both" "90000 as \$n | $both"
    steps <<'END'
await browser.click('#frames', await onFlame(0.5, 2));
for (const place of ['#sides', '.regions', '.functions', '#flame-reading']) assert((await text(place)).includes(env.EVIL), place);
same(await browser.evaluate(() => [document.images.length, document.scripts.length]), [0, 2]);
END
}
