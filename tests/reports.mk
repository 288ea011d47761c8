# What the tests of the reports need. Included by the Makefile.
.PHONY: lint-page

lint: lint-page

lint-page:
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck --target es2021 \
		--lib es2021,dom,dom.iterable --typeRoots user/report $(wildcard user/report/page*.js)
