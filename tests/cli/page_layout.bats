# The page of --html at each size of screen, light and dark.
load page

@test "at any size of window nothing overflows, is cut off or overlaps" {
    # shellcheck disable=SC2016
    page '("very_long_name_" * 12) as $long | analysed | .command += [$long] | .notices = [$long]
        | .processes[] |= (.cpu_ns = 999e6 | .max_rss_kib = 999000)
        | .processes[2] |= (.argv += [$long] | .cwd = $long | .exit = {signal: 11} | .own.instructions = 999.9e6
            | estimated(0.5) | .profile.frames[0].function = $long | .regions[0].name = $long | .data[1].name = $long)
        | .source_files[0].lines[0].text = $long'
    steps <<'END'
const cutOff = selector => browser.evaluate(wanted => [...document.querySelectorAll(wanted)].filter(part => {
  const box = part.getBoundingClientRect(), panel = (part.closest('#grid, .panel') ?? document.body).getBoundingClientRect();
  return part.scrollWidth > part.clientWidth + 1 && part.clientWidth || box.right > panel.right || box.left < panel.left;
}).map(part => part.textContent), selector);
for (const [width, height] of [[1920, 1080], [1280, 720], [800, 1200], [390, 844]]) {
  await browser.open('page.html', {width, height, touch: width < 1000});
  same(await browser.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0);
  same(await browser.evaluate(() => innerWidth), width);
  same([(await column('VS PARENT'))[2], await text('#rows .badge')], ['~<0.1x', 'SIGSEGV']);
  same(await cutOff('.row > :not(:first-child), #headings button, #rows .badge, .callers, .line > *, .what, .facts dd'), []);
  assert(await browser.evaluate(() => {
    const badge = document.querySelector('#rows .badge');
    return badge.getBoundingClientRect().right <= badge.parentElement.getBoundingClientRect().right;
  }), `the badge is clipped at ${width}`);
  const boxes = await browser.evaluate(() =>
    [...document.querySelectorAll('#details > *, #processes, aside')].map(block => block.getBoundingClientRect().toJSON()));
  same(boxes.length, 5);
  for (const [a, b] of boxes.flatMap((a, i) => boxes.slice(i + 1).map(b => [a, b])))
    assert(a.right <= b.left + 1 || b.right <= a.left + 1 || a.bottom <= b.top + 1 || b.bottom <= a.top + 1, `they overlap at ${width}`);
}
END
}

@test "names stay in sight while all the columns scroll sideways" {
    page analysed
    steps <<'END'
await onBothScreens(async () => {
  await browser.click('#more');
  assert((await browser.texts('#headings > *')).includes('L2 MISS'));
  const [scrolled, topmost] = await browser.evaluate(() => {
    $('grid').scrollLeft = 1e4;
    const name = document.querySelector('#row-2 .code'), {x, y} = name.getBoundingClientRect();
    return [$('grid').scrollLeft, document.elementFromPoint(x + 5, y + 5)?.textContent];
  });
  assert(scrolled > 300);
  same(topmost, 'graph');
});
END
}

@test "commands that differ get labels that differ, and that fit" {
    # shellcheck disable=SC2016
    page '[process(null; ["make"]; counts(100000; 1000)),
        ("/home/user/src/a-long-project-name/lib/\("db", "net")/modules/mod6.c" as $source
         | process(0; ["cc1", "-quiet", $source]; counts(100000; 1000))),
        (process(0; ["make", "--no-print-directory", "all"]; counts(100000; 1000)) | .cwd = "/home/user/src/\("db", "net")")] | run'
    steps <<'END'
await onBothScreens(async () => {
  same((await labels()).slice(1).map(label => label.match(/db|net/)?.[0]), ['db', 'net', 'db', 'net']);
  same(await browser.evaluate(() => [...document.querySelectorAll('#rows .code')].filter(name => name.scrollWidth > name.clientWidth).length), 0);
});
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
