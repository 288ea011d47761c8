'use strict';
// Uses the page as a reader would. Needs bpfprof on the PATH, and writes into the current folder.
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const {Browser} = require('./chromium.js');
const {HOSTILE, LONG, everything, large} = require('./profiles.js');

const KERNELS = '[data-title=Kernels]', CALLS = '[data-title=Calls]', TREE = '[data-title="Call tree"]';

function bpfprof(...words) {
    execFileSync('bpfprof', words, {stdio: 'pipe'});
}

function pageOf(name, profile) {
    fs.writeFileSync(`${name}.json`, JSON.stringify(profile));
    bpfprof('report', `${name}.json`, '-o', `${name}.html`);
    return `${name}.html`;
}

const tests = {
    async theFirstScreenHasTheBreakdownTheLeadersAndTheLosses(page) {
        const hidden = await page.run(() => [...document.querySelectorAll('header .card h2, .loss')]
            .filter(node => node.getBoundingClientRect().bottom > innerHeight).length);
        assert.equal(hidden, 0);
        assert.ok((await page.texts('.legend li')).includes('idle 500ms 25.0%'));
        assert.match((await page.texts('.leader'))[0], /^blur\s+3 launches\s+1\.20s$/);
        assert.match((await page.texts('.loss'))[0], /Lost: 17/);
    },

    async namesStayTextAndLongOnesOpen(page) {
        const names = await page.texts(`${KERNELS} td:first-child`);
        assert.equal(names[1], HOSTILE);
        assert.equal(await page.run(() => document.querySelectorAll('img, main td b, option b').length), 0);
        assert.ok(names[2].length < 80 && names[2].includes('last_argument'));
        await page.click(`${KERNELS} summary`);
        assert.ok((await page.texts(`${KERNELS} td:first-child`))[2].endsWith(LONG));
    },

    async tablesSortAcrossUnitsWithNullsLast(page) {
        const times = () => page.texts(`${KERNELS} td:nth-child(7)`);
        await page.click(`${KERNELS} th button`, 'on device');
        assert.deepEqual(await times(), ['1.20s', '900ms', '50.0us', '-']);
        await page.press('Enter');
        assert.deepEqual(await times(), ['50.0us', '900ms', '1.20s', '-']);
    },

    async tablesFilterAndShowHistogramsAndLowerBounds(page) {
        await page.click(`${CALLS} input`);
        await page.press('D', 'o');
        assert.deepEqual(await page.texts(`${CALLS} td:first-child`), ['dot']);
        assert.deepEqual(await page.texts(`${CALLS} .bound`), ['50,000+', '50.0us+']);
        await page.click(`${CALLS} td button`);
        assert.equal(await page.run(() => document.querySelector('#calls .histogram title').textContent), '1ns to 2ns: 50,000');
    },

    async theFlameGraphZoomsByMouseAndKeyboard(page) {
        const widthOf = name => page.run(name => [...document.querySelectorAll('.flame button')]
            .find(frame => frame.textContent === name)?.style.width, name);
        assert.deepEqual([await widthOf('solve'), await widthOf('draw')], ['60%', '30%']);
        await page.click('.flame button', 'draw');
        assert.deepEqual([await widthOf('solve'), await widthOf('draw')], [undefined, '100%']);
        await page.press('Escape', 'ArrowDown', 'ArrowDown', 'Enter');
        assert.equal(await widthOf('solve'), '100%');
        assert.match((await page.texts('#call-trees .status'))[0], /^total 600ms \(60.0%\).*calls 20: solve$/);
    },

    async theTreeFoldsAndEachThreadHasItsOwn(page) {
        const names = async () => (await page.texts(`${TREE} td:first-child`)).map(name => name.trim());
        assert.equal((await names()).length, 5);
        await page.click(`${TREE} button`);
        assert.deepEqual(await names(), ['frame']);
        await page.run(() => document.querySelector('select').focus());
        await page.press('ArrowDown');
        assert.deepEqual(await names(), ['listen']);
        await page.press('ArrowDown');
        assert.equal((await names()).length, 6);
    },

    async schedulersAndTicksHaveTheirCharts(page) {
        assert.deepEqual(await page.texts('.heat td'), ['', '3', '11', '']);
        assert.deepEqual(await page.texts('.figures b'), ['600ms', '200ms', '3.0']);
        assert.equal((await page.texts('.speedup .curve')).length, 2);
        assert.deepEqual(await page.texts('#ticks td:nth-child(4)'), ['200ms']);
        await page.click('#ticks summary', 'Slow tick 2');
        assert.deepEqual(await page.texts('#ticks td:nth-child(4)'), ['200ms', '100ms']);
    },

    async theHeatMapAddsUpNoThreadsOfDifferentHosts(page) {
        const other = {...everything(), host: 'other', threads: [7, 9, 10].map(tid => ({pid: 7, tid, name: 'w'})),
            schedulers: [{runtime: 'tbb', steal_matrix: [{thief: 9, victim: 7, steals: 5}, {thief: 9, victim: 10, steals: 2}]}]};
        pageOf('other', other);
        bpfprof('merge', 'everything.json', 'other.json', '-o', 'hosts.html');
        await page.open('hosts.html');
        assert.deepEqual(await page.texts('.heat td'), ['', '2', '', '']);
        assert.match((await page.texts('#schedulers .card'))[0], /19 steals are only in the tables/);
    },

    async theTimelineZoomsAndLinksALaunchToItsKernel(page) {
        const range = async () => (await page.texts('#timeline output'))[0];
        assert.match((await page.texts('#timeline small'))[0], /41 others were dropped/);
        assert.equal(await range(), '8.00ms from 1.00ms');
        await page.click('#timeline button', 'Zoom in');
        assert.equal(await range(), '4.00ms from 3.00ms');
        await page.press('Tab', 'Tab', 'Tab', 'ArrowRight');
        assert.equal(await range(), '4.00ms from 3.80ms');
        await page.press('Escape', 'n', 'n');
        assert.match((await page.texts('#timeline .status'))[0], /hipLaunchKernel; launched blur, which began 1.00ms later/);
    },

    async theThemeSwitches(page) {
        const background = () => page.run(() => getComputedStyle(document.body).backgroundColor);
        const light = await background();
        await page.click('nav button');
        assert.deepEqual([light, await background()], ['rgb(245, 246, 248)', 'rgb(16, 19, 23)']);
    },

    async emptySectionsAreLeftOut(page) {
        await page.open(pageOf('bare', {format: 'bpfprof', version: 1, kernels: everything().kernels}));
        assert.deepEqual(await page.texts('section > h2'), ['Kernels']);
    },

    async aVersion1ProfileAMergeAndADiffOpen(page) {
        const old = path.join(__dirname, '../fixtures/version-1.json');
        bpfprof('merge', old, 'everything.json', '-o', 'merged.html');
        await page.open('merged.html');
        assert.deepEqual(await page.texts('[data-title=Processes] td:first-child'), ['demo-service[3678]', 'app[7]']);
        bpfprof('diff', old, 'everything.json', '-o', 'diff.html');
        await page.open('diff.html');
        assert.deepEqual(await page.texts('[data-title=Slower] td:nth-child(-n+4)'),
            ['blur', 'kernel', '89.1ms', '1.20s', 'wall time', 'run', '1.00s', '2.00s']);
    },

    async nonsenseFiguresBreakNothing(page) {
        const odd = [0, 1, 2, 1e9, 2 ** 62, null];
        let seed = 1;
        const draw = count => (seed = seed * 48271 % 2147483647) % count;
        for (let trial = 0; trial < 20; trial++) {
            const profile = JSON.parse(JSON.stringify(everything()), (key, value) =>
                typeof value !== 'number' || key === 'version' || draw(3) ? value :
                odd[draw(odd.length - /^\d/.test(key))]);
            await page.open(pageOf('nonsense', profile));
            assert.equal((await page.texts('nav button')).length, 1);
        }
    },

    async aLargeProfileIsWholeButDrawsFewRows(page) {
        console.log(`opened in ${Math.round(await page.open(pageOf('large', large())))} ms`);
        assert.equal(await page.run(() => document.querySelectorAll('option').length), 256 + 1);
        assert.ok(await page.run(() => document.querySelectorAll('tr').length) < 200);
        await page.click(`${CALLS} input`);
        await page.press(...'n9999(');
        assert.match((await page.texts(`${CALLS} td:first-child`)).join('|'), /^[^|]*function9999[^|]*$/);
    },
};

async function main() {
    const page = await Browser.start(), file = pageOf('everything', everything());
    for (const [name, test] of Object.entries(tests)) {
        try {
            await page.open(file);
            await test(page);
            assert.deepEqual(page.problems.splice(0), []);
        } catch (error) {
            console.error(`FAIL ${name}`, error.message, page.problems.splice(0));
            process.exitCode = 1;
        }
    }
    await page.close();
}

main();
