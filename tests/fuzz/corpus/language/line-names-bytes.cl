#line 1 "\xff\e[2J"
mistake
