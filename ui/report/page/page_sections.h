/* The sections of the page that have files of their own. Each prints what stands below its heading. */
#pragma once

#include "ui/report/formats/html.h"
#include "ui/report/page/page.h"

void page_findings_print(struct printer *printer, const struct page *page);
void page_timeline_print(struct printer *printer, const struct page *page);
void page_tasks_print(struct printer *printer, const struct page *page);
/* The figures of the whole target, for the top of the page. */
void page_tasks_print_sum(struct printer *printer, const struct page *page);
void page_calls_print(struct printer *printer, const struct page *page);

/* Lists the strip's worst findings, the worst first, and at most as many as a table has rows. */
void page_findings_list_worst(const struct strip *strip, struct vector *findings);
