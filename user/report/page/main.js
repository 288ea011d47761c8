// Puts the sections together. One with nothing in it is left out.

/** @param {string} section */
function tablesIn(section) {
    return data.tables.filter(table => table.section === section);
}

function tickViews() {
    const tables = tablesIn('Ticks'), slowest = tables.filter(table => table.isOrdered);
    return [
        ...data.tickLengths?.length ? [card('Tick lengths', '', [histogramChart(data.tickLengths)])] : [],
        ...tables.filter(table => !table.isOrdered).map(tableCard),
        ...slowest.length ? [foldedTables(slowest)] : []];
}

/** @param {string} name @param {Node[]} content */
function addSection(name, content = tablesIn(name).map(tableCard)) {
    if (!content.length) return;
    const id = name.toLowerCase().replace(' ', '-');
    document.querySelector('main')?.append(html('section', {id}, [html('h2', {}, [name]), ...content]));
    document.querySelector('nav')?.append(html('a', {href: `#${id}`}, [name]));
}

function addThemeSwitch() {
    const system = matchMedia('(prefers-color-scheme: dark)'), {style} = document.documentElement;
    const announce = () => dispatchEvent(new Event('themechange'));
    system.addEventListener('change', announce);
    document.querySelector('nav')?.append(button('Light / dark', () => {
        const isDark = style.colorScheme ? style.colorScheme === 'dark' : system.matches;
        style.colorScheme = isDark ? 'light' : 'dark';
        announce();
    }));
}

for (const name of ['Changes', 'Processes', 'Kernels', 'Transfers', 'Contexts', 'Calls']) addSection(name);
addSection('Call trees', threadViews());
addSection('Threads');
addSection('Schedulers', [...(data.schedulers ?? []).flatMap(schedulerCharts),
    ...tablesIn('Schedulers').map(tableCard)]);
addSection('Ticks', tickViews());
addSection('Timeline', data.timeline?.events.length ? [timelineCard(data.timeline)] : []);
addThemeSwitch();
