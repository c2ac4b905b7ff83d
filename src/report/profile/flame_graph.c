/* The picture is complete without its script, which does not run where it is shown as an image. */
#include "report/profile/flame_graph.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>

/* In pixels. The script reads those that it needs from the attributes of #boxes. */
#define IMAGE_WIDTH 1200
#define MARGIN 10
#define HEADER_HEIGHT 44
#define HEADER_BASELINE 26
#define FOOTER_HEIGHT 32
#define ROW_HEIGHT 17
#define LABEL_INDENT 3
#define CHARACTER_WIDTH 7.25

/* Narrower boxes could not be seen or clicked, and would make most of a large file. */
#define MIN_BOX_WIDTH 0.05
#define MIN_LABEL_LENGTH 3

enum box_kind {
	BOX_FUNCTION,
	BOX_UNNAMED,
	BOX_SYSCALL,
	BOX_ACTIVITY,
};

struct sums {
	uint64_t calls, errors, wall_ns;
};

struct box {
	struct bytes name;
	enum box_kind kind;
	size_t depth;
	size_t parent;
	struct sums before; /* Of all stacks to its left. */
	struct sums own;
};

struct graph {
	enum stack_weight weight;
	bool has_activities;
	struct box *boxes; /* Each before its children; the first stands for everything. */
	size_t count, capacity;
	size_t innermost_open;
	struct sums total;
};

/* Layout */

static uint64_t weight_of(const struct graph *graph, struct sums sums)
{
	return graph->weight == WEIGHT_CALLS ? sums.calls : sums.wall_ns;
}

static double share_of(const struct graph *graph, struct sums sums)
{
	return (double)weight_of(graph, sums) / (double)max_u64(weight_of(graph, graph->total), 1);
}

static double width_of(const struct graph *graph, struct sums sums)
{
	return share_of(graph, sums) * (IMAGE_WIDTH - 2 * MARGIN);
}

static void open_box(struct graph *graph, const char *name, size_t length, enum box_kind kind)
{
	size_t depth = graph->count ? graph->boxes[graph->innermost_open].depth + 1 : 0;

	graph->boxes =
		array_grow(graph->boxes, graph->count, &graph->capacity, sizeof *graph->boxes);
	graph->boxes[graph->count] = (struct box){.name = {(const uint8_t *)name, length},
						  .kind = kind,
						  .depth = depth,
						  .parent = graph->innermost_open,
						  .before = graph->total};
	graph->innermost_open = graph->count++;
}

static void close_boxes_above(struct graph *graph, size_t depth)
{
	while (graph->boxes[graph->innermost_open].depth > depth) {
		struct box *box = &graph->boxes[graph->innermost_open];

		box->own = (struct sums){graph->total.calls - box->before.calls,
					 graph->total.errors - box->before.errors,
					 graph->total.wall_ns - box->before.wall_ns};
		graph->innermost_open = box->parent;
	}
}

/* Paths are sorted, so the boxes that a stack shares with any other are those that are open. */
static void add_stack(struct graph *graph, const struct folded_stack *stack, const char *previous)
{
	const char *name = stack->path;
	size_t shared = 0;

	for (size_t i = 0; previous[i] && previous[i] == stack->path[i]; i++) {
		if (previous[i] == ';') {
			shared++;
			name = stack->path + i + 1;
		}
	}
	close_boxes_above(graph, shared);
	for (const char *end; (end = strchr(name, ';')); name = end + 1)
		open_box(graph, name, (size_t)(end - name),
			 *name == '[' ? BOX_UNNAMED : BOX_FUNCTION);
	/* Only the names of markers, faults and samples have these characters. */
	open_box(graph, name, strlen(name), strpbrk(name, ":[") ? BOX_ACTIVITY : BOX_SYSCALL);
	graph->total.calls += stack->calls;
	graph->total.errors += stack->errors;
	graph->total.wall_ns += stack->wall_ns;
}

static void lay_out(struct graph *graph, const struct folded_stacks *stacks)
{
	open_box(graph, "all", strlen("all"), BOX_UNNAMED);
	for (size_t i = 0; i < stacks->count; i++)
		add_stack(graph, &stacks->items[i], i ? stacks->items[i - 1].path : "");
	close_boxes_above(graph, 0);
	graph->boxes[0].own = graph->total;
}

static bool is_drawn(const struct graph *graph, const struct box *box)
{
	return width_of(graph, box->own) >= MIN_BOX_WIDTH;
}

/* Drawing */

static void add_text(struct buffer *svg, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '<')
			buffer_add_text(svg, "&lt;");
		else if (text[i] == '>')
			buffer_add_text(svg, "&gt;");
		else if (text[i] == '&')
			buffer_add_text(svg, "&amp;");
		else
			buffer_add_char(svg, text[i]);
	}
}

/* A semicolon, as in Rust's [u8; 4], separates nothing here. */
static void restore_semicolons(struct buffer *text, struct bytes name)
{
	const size_t escape_length = strlen(FOLDED_ESCAPED_SEMICOLON);

	for (size_t i = 0; i < name.length;) {
		bool escaped = name.length - i >= escape_length &&
			       memcmp(name.data + i, FOLDED_ESCAPED_SEMICOLON, escape_length) == 0;

		buffer_add_char(text, (char)(escaped ? ';' : name.data[i]));
		i += escaped ? escape_length : 1;
	}
}

static void add_duration(struct buffer *svg, uint64_t ns)
{
	if (ns >= NS_PER_SECOND)
		buffer_printf(svg, "%.2f s", (double)ns / (double)NS_PER_SECOND);
	else if (ns >= NS_PER_MS)
		buffer_printf(svg, "%.2f ms", (double)ns / (double)NS_PER_MS);
	else
		buffer_printf(svg, "%.1f us", (double)ns / (double)NS_PER_US);
}

static void add_sums(struct buffer *svg, const struct graph *graph, struct sums sums)
{
	add_duration(svg, sums.wall_ns);
	buffer_printf(svg, ", %" PRIu64 " %s%s", sums.calls,
		      graph->has_activities ? "event" : "call", sums.calls == 1 ? "" : "s");
	if (sums.errors)
		buffer_printf(svg, ", %" PRIu64 " failed", sums.errors);
}

/* A name has the same colour wherever it is. */
static void add_color(struct buffer *svg, const struct box *box)
{
	static const struct {
		unsigned hue, hue_range, saturation;
	} families[] = {[BOX_FUNCTION] = {14, 36, 92},
			[BOX_UNNAMED] = {25, 20, 22},
			[BOX_SYSCALL] = {192, 26, 72},
			[BOX_ACTIVITY] = {95, 30, 55}};
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < box->name.length; i++)
		hash = (hash ^ box->name.data[i]) * 16777619U;
	buffer_printf(svg, "hsl(%u,%u%%,%u%%)",
		      families[box->kind].hue + (hash >> 8) % families[box->kind].hue_range,
		      families[box->kind].saturation, 64 + (hash >> 24) % 12);
}

static void add_label(struct buffer *svg, const struct buffer *name, double width)
{
	double room = (width - 2 * LABEL_INDENT) / CHARACTER_WIDTH;

	if (room >= (double)name->length) {
		add_text(svg, name->data, name->length);
	} else if (room >= MIN_LABEL_LENGTH) {
		add_text(svg, name->data, min_u64((size_t)room - 1, name->length));
		buffer_add_text(svg, "&#8230;");
	}
}

static void add_box(struct buffer *svg, const struct graph *graph, const struct box *box, size_t y)
{
	AUTO_BUFFER struct buffer name = {0};
	double x = MARGIN + width_of(graph, box->before);
	double width = width_of(graph, box->own);

	restore_semicolons(&name, box->name);
	buffer_printf(svg,
		      "<g data-depth=\"%zu\" data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64
		      "\"><title>",
		      box->depth, weight_of(graph, box->before), weight_of(graph, box->own));
	add_text(svg, name.data, name.length);
	buffer_printf(svg, " (%.2f%%, ", 100 * share_of(graph, box->own));
	add_sums(svg, graph, box->own);
	buffer_printf(svg,
		      ")</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"", x,
		      y, width, ROW_HEIGHT - 1);
	add_color(svg, box);
	buffer_printf(svg, "\"/><text x=\"%.2f\" y=\"%zu\">", x + LABEL_INDENT, y + ROW_HEIGHT - 5);
	add_label(svg, &name, width);
	buffer_add_text(svg, "</text></g>\n");
}

static const char style[] = "<style>\n"
			    "text, input { font: 12px monospace; white-space: pre }\n"
			    "#heading { font: 16px sans-serif; text-anchor: middle }\n"
			    "#matched { text-anchor: end }\n"
			    "#reset { fill: #05c; text-decoration: underline }\n"
			    "#reset, #boxes g { cursor: pointer }\n"
			    "#boxes rect { stroke: #fff; stroke-width: 0.3 }\n"
			    "#boxes text { pointer-events: none }\n"
			    "#boxes g:hover rect { stroke: #000; stroke-width: 1 }\n"
			    ".caller { opacity: 0.55 }\n"
			    ".match rect { fill: #e070f0 }\n"
			    ".hidden { display: none }\n"
			    "input { box-sizing: border-box; width: 100%; height: 100% }\n"
			    "</style>\n";

static void begin_image(struct buffer *svg, size_t height)
{
	buffer_printf(svg,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		      "viewBox=\"0 0 %d %zu\">\n%s"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      IMAGE_WIDTH, height, IMAGE_WIDTH, height, style);
}

static void begin_bar(struct buffer *svg, const char *id, size_t y, int height)
{
	buffer_printf(svg,
		      "<svg id=\"%s\" y=\"%zu\" height=\"%d\">"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      id, y, height);
}

/* They come after the boxes, which scroll beneath them. */
static void add_bars(struct buffer *svg, const struct graph *graph, size_t height)
{
	begin_bar(svg, "header", 0, HEADER_HEIGHT);
	buffer_printf(svg, "<text id=\"heading\" x=\"50%%\" y=\"%d\">%s by %s: ", HEADER_BASELINE,
		      graph->has_activities ? "Stacks" : "System calls",
		      graph->weight == WEIGHT_CALLS ? "count" : "wall time");
	add_sums(svg, graph, graph->total);
	buffer_printf(svg,
		      "</text>\n"
		      "<text id=\"reset\" class=\"hidden\" x=\"%d\" y=\"%d\">Reset zoom</text>\n"
		      "<text id=\"matched\" y=\"%d\"/></svg>\n",
		      MARGIN, HEADER_BASELINE, HEADER_BASELINE);
	begin_bar(svg, "footer", height - FOOTER_HEIGHT, FOOTER_HEIGHT);
	buffer_printf(svg, "<text id=\"details\" x=\"%d\" y=\"%d\"/></svg>\n", MARGIN,
		      FOOTER_HEIGHT - MARGIN);
}

void flame_graph_write(const struct folded_stacks *stacks, enum stack_weight weight,
		       struct output *output)
{
	struct buffer *svg = &output->pending;
	struct graph graph = {.weight = weight, .has_activities = stacks->has_activities};
	size_t top = 0;

	lay_out(&graph, stacks);
	for (size_t i = 0; i < graph.count; i++) {
		if (is_drawn(&graph, &graph.boxes[i]))
			top = max_u64(top, graph.boxes[i].depth);
	}

	size_t height = HEADER_HEIGHT + (top + 1) * ROW_HEIGHT + FOOTER_HEIGHT;
	begin_image(svg, height);
	buffer_printf(svg,
		      "<g id=\"boxes\" data-margin=\"%d\" data-indent=\"%d\" "
		      "data-character-width=\"%.2f\" data-min-label-length=\"%d\">\n",
		      MARGIN, LABEL_INDENT, CHARACTER_WIDTH, MIN_LABEL_LENGTH);
	for (size_t i = 0; i < graph.count; i++) {
		const struct box *box = &graph.boxes[i];

		if (is_drawn(&graph, box))
			add_box(svg, &graph, box, HEADER_HEIGHT + (top - box->depth) * ROW_HEIGHT);
		output_commit(output);
	}
	buffer_add_text(svg, "</g>\n");
	add_bars(svg, &graph, height);
	buffer_printf(svg, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_script);
	free(graph.boxes);
}
