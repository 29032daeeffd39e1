/* The page's findings: the verdict on its figures or, for a run that is too long for one, the worst of the timeline. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "ui/report/page/page_sections.h"
#include "ui/report/run_title.h"

static int by_falling_score(const void *first, const void *second)
{
	const struct logged_finding *a = *(void *const *)first;
	const struct logged_finding *b = *(void *const *)second;

	return a->score != b->score ? ORDER(b->score, a->score) : ORDER(a->id, b->id);
}

void page_findings_list_worst(const struct strip *strip, struct vector *findings)
{
	for (size_t i = 0; i < strip->findings.count; i++)
		vector_push(findings, &strip->findings.items[i]);
	array_sort(findings->items, findings->count, sizeof(void *), by_falling_score);
	findings->count = findings->count < HTML_TABLE_ROWS ? findings->count : HTML_TABLE_ROWS;
}

static void begin_card(struct printer *printer, const char *kind, const char *summary)
{
	fputs("<article class=\"finding\">", html_markup(printer));
	html_print_element(printer, "span class=\"kind\"", kind);
	html_print_element(printer, "h3", summary);
}

static void print_verdict(struct printer *printer, const struct verdict *verdict)
{
	const struct evidence *evidence = verdict->evidence;
	char *span = run_title_span(evidence->end_time - evidence_ns(evidence) / NS_PER_SECOND, evidence->end_time);
	struct vector paragraphs = { 0 };

	html_print_element(printer, "p class=\"note\"", span);
	free(span);
	VECTOR_EACH (const struct finding, finding, &verdict->findings) {
		begin_card(printer, finding_kind_names[finding->kind], finding->summary);
		VECTOR_EACH (const char, sentence, &finding->sentences)
			html_print_element(printer, "p", sentence);
		fputs("<p>Next: ", printer->out);
		html_print_element(printer, "code", finding->next);
		fputs("</p></article>\n", printer->out);
	}
	finding_text_close(verdict, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		html_print_element(printer, verdict->findings.count || paragraph_index ? "p class=\"note\"" : "p",
		                   paragraph);
	vector_free_items(&paragraphs);
}

static void print_worst(struct printer *printer, const struct strip *strip)
{
	struct vector findings = { 0 };

	page_findings_list_worst(strip, &findings);
	for (size_t i = 0; i < findings.count && i < MAX_FINDINGS; i++) {
		const struct logged_finding *finding = findings.items[i];
		char *span = run_title_span(finding->begin_time, finding->end_time);

		begin_card(printer, finding->kind, finding->summary);
		html_print_element(printer, "p", span);
		fputs("</article>\n", printer->out);
		free(span);
	}
	html_print_element(printer, "p class=\"note\"",
	                   "These are the worst of the timeline, each as at its worst moment. For the evidence, replay "
	                   "that time with --view why --from TIME.");
	vector_free(&findings);
}

void page_findings_print(struct printer *printer, const struct page *page)
{
	if (page->verdict)
		print_verdict(printer, page->verdict);
	else
		print_worst(printer, page->strip);
}
