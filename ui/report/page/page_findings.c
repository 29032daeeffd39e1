/* The page's findings: the verdict on its figures as a whole, and the worst of those that lasted for a part of its
 * time. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/page/page_sections.h"
#include "ui/report/run_title.h"
#include "ui/table/findings/verdict_closing.h"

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

	fputs("<p class=\"note\">", html_markup(printer));
	html_print_text(printer, span);
	fputs(", taken as a whole</p>\n", printer->out);
	free(span);
	VECTOR_EACH (const struct finding, finding, &verdict->findings) {
		begin_card(printer, finding_kind_names[finding->kind], finding->summary);
		VECTOR_EACH (const char, sentence, &finding->sentences)
			html_print_element(printer, "p", sentence);
		fputs("<p>Next: ", printer->out);
		html_print_element(printer, "code", finding->next);
		fputs("</p></article>\n", printer->out);
	}
	verdict_closing_tell(verdict, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		html_print_element(printer, verdict->findings.count || paragraph_index ? "p class=\"note\"" : "p",
		                   paragraph);
	vector_free_items(&paragraphs);
}

static bool is_in_verdict(const struct verdict *verdict, const struct logged_finding *logged)
{
	VECTOR_EACH (const struct finding, finding, &verdict->findings)
		if (strcmp(finding_kind_names[finding->kind], logged->kind) == 0 &&
		    finding_subject(finding).pid == logged->pid)
			return true;
	return false;
}

/* Prints the worst findings of the timeline that the verdict, which may be NULL, does not have. */
static void print_worst(struct printer *printer, const struct strip *strip, const struct verdict *verdict)
{
	struct vector findings = { 0 };
	size_t printed = 0;

	page_findings_list_worst(strip, &findings);
	VECTOR_EACH (const struct logged_finding, finding, &findings) {
		if (printed == MAX_FINDINGS || (verdict && is_in_verdict(verdict, finding)))
			continue;
		char *span = run_title_span(finding->begin_time, finding->end_time);

		if (printed++ == 0)
			html_print_element(printer, "h3", "For a part of the time, each as at its worst");
		begin_card(printer, finding->kind, finding->summary);
		html_print_element(printer, "p", span);
		fputs("</article>\n", printer->out);
		free(span);
	}
	if (!verdict)
		html_print_element(
			printer, "p class=\"note\"",
			printed ? "For the evidence, replay that time with --view why --from TIME."
				: "Nothing was found in what was measured; replay a moment with --view why --from "
				  "TIME to see what could be checked.");
	vector_free(&findings);
}

void page_findings_print(struct printer *printer, const struct page *page)
{
	if (page->verdict)
		print_verdict(printer, page->verdict);
	if (page->strip && page->marked_time == 0)
		print_worst(printer, page->strip, page->verdict);
}
