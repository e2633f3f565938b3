/*
 * planner.c
 *		Sizes, paths and plans for a scan.
 *
 * A plan holds nothing that depends on the switches: they are read when it runs.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "fdw/fdw.h"
#include "reader/columns.h"
#include "source/listing.h"
#include "source/stream.h"

#define USUAL_COMPRESSION_RATIO 4
#define BYTES_OF_UNKNOWN_SOURCE (100.0 * BLCKSZ)
/* A text column's width is a guess of 32, and fields are mostly shorter. */
#define WIDEST_GUESSED_FIELD 16

static bool
looks_compressed(const Options *options, const SourceFile *file)
{
	if (options->compression != COMPRESSED_AUTO)
		return options->compression != COMPRESSED_NONE;
	return compression_by_suffix(file->path) != COMPRESSED_NONE;
}

/* Opens no file. */
SourceSize
estimate_source(const Options *options)
{
	Listing listing = listing_make_quietly(options);
	SourceSize size = {0};

	for (const SourceFile *file = listing.files; file < listing.files + listing.count; file++)
	{
		bool compressed = looks_compressed(options, file);
		bool splittable = file->is_regular && !compressed && options->skip_footer == 0 &&
						  options->encoding.utf16 == UTF16_NO;

		size.bytes += !file->is_regular
						  ? BYTES_OF_UNKNOWN_SOURCE
						  : (double) file->size * (compressed ? USUAL_COMPRESSION_RATIO : 1);
		size.streams += splittable ? max_parallel_workers_per_gather + 1 : 1;
	}
	size.bytes /= options->shard.count;
	return size;
}

static double
estimate_record_size(Oid relid)
{
	Relation relation = table_open(relid, NoLock);
	double size = 0;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);

		if (!attribute->attisdropped)
			size += 2 + Min(get_typavgwidth(attribute->atttypid, attribute->atttypmod),
							WIDEST_GUESSED_FIELD);
	}
	table_close(relation, NoLock);
	return Max(size, 1);
}

/*
 * Parsing is processor work, so workers grow with the size, not with its logarithm as for a heap.
 */
static int
count_useful_workers(const RelOptInfo *rel, double pages, double streams)
{
	double workers = streams - 1;

	if (min_parallel_table_scan_size > 0)
		workers = Min(workers, pages / min_parallel_table_scan_size);
	/* A partition with no partial path would keep the other partitions from their workers too. */
	return (int) Min(Max(workers, IS_OTHER_REL(rel)), max_parallel_workers_per_gather);
}

static void
get_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	PlannedTable *table = palloc(sizeof(PlannedTable));
	SourceSize size;

	table->relid = relid;
	table->options = options_of_table(relid);
	size = estimate_source(table->options);
	table->pages = Max(ceil(size.bytes / BLCKSZ), 1);
	table->most_workers = count_useful_workers(rel, table->pages, size.streams);
	rel->fdw_private = table;

	restore_lost_null_tests(root, rel);
	if (rel->tuples >= 0 && rel->pages > 0)
		rel->tuples = clamp_row_est(rel->tuples / rel->pages * table->pages);
	else
		rel->tuples = clamp_row_est(size.bytes / estimate_record_size(relid));
	rel->rows = clamp_row_est(
		rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, NULL));
}

static List *
add_domain_checks(List *expressions, Oid type)
{
	DomainConstraintRef *domain;
	ListCell *cell;

	if (type_is_array(type))
		type = get_element_type(type);
	if (get_typtype(type) != TYPTYPE_DOMAIN)
		return expressions;
	domain = palloc(sizeof(DomainConstraintRef));
	InitDomainConstraintRef(type, domain, CurrentMemoryContext, false);
	foreach(cell, domain->constraints)
		expressions = lappend(expressions, ((DomainConstraintState *) lfirst(cell))->check_expr);
	return add_domain_checks(expressions, getBaseType(type));
}

/* The planner has looked only at the query, but a scan evaluates the table's expressions too. */
static bool
table_is_parallel_safe(const PlannedTable *table)
{
	Relation relation = table_open(table->relid, NoLock);
	TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	List *expressions = NIL;

	for (int i = 0; columns->constr != NULL && i < columns->constr->num_check; i++)
		expressions = lappend(expressions, stringToNode(columns->constr->check[i].ccbin));
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (column->attisdropped)
			continue;
		expressions = add_domain_checks(expressions, column->atttypid);
		if (column->attgenerated)
			expressions = lappend(expressions, build_column_default(relation, i + 1));
	}
	table_close(relation, NoLock);
	return max_parallel_hazard(&(Query){.type = T_Query, .targetList = expressions}) ==
		   PROPARALLEL_SAFE;
}

/* How many workers a parallel scan should have; 0 if there should be none. */
int
workers_for(RelOptInfo *rel)
{
	const PlannedTable *table = rel->fdw_private;

	/* A default may be volatile. */
	if (table->most_workers == 0 || !rel->consider_parallel || rel->lateral_relids != NULL ||
		table->options->default_marker != NULL || !table_is_parallel_safe(table))
		return 0;
	return table->most_workers;
}

/* Workers share the cost of the pages too, which stands for parsing. */
ForeignPath *
scan_path_for(PlannerInfo *root, RelOptInfo *rel, int workers)
{
	const PlannedTable *table = rel->fdw_private;
	double participants =
		Max(workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0), 1);
	double rows = clamp_row_est(rel->rows / participants);
	Cost startup = rel->baserestrictcost.startup + rel->reltarget->cost.startup;
	Cost run = seq_page_cost * table->pages +
			   (cpu_tuple_cost + rel->baserestrictcost.per_tuple) * rel->tuples;
	ForeignPath *path =
		scan_path(root, rel, rows, startup,
				  startup + run / participants + rel->reltarget->cost.per_tuple * rows);

	/* A worker that scanned the whole table by itself would have no way into the leader's spool. */
	path->path.parallel_safe = path->path.parallel_aware = workers > 0;
	path->path.parallel_workers = workers;
	return path;
}

static void
get_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	int workers = workers_for(rel);

	add_path(rel, (Path *) scan_path_for(root, rel, 0));
	if (workers > 0)
		add_partial_path(rel, (Path *) scan_path_for(root, rel, workers));
}

/* The target list that the planner offers may be the whole row, so the relation's own is used. */
static ForeignScan *
get_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *target_list,
		 List *clauses, Plan *outer_plan)
{
	Bitmapset *varattnos = NULL;
	Bitmapset *attributes;
	List *returned = NIL;

	if (IS_UPPER_REL(rel))
		return make_aggregate_plan(root, path, target_list);

	clauses = extract_actual_clauses(clauses, false);
	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &varattnos);
	if (path->path.param_info != NULL)
		pull_varattnos((Node *) clauses, rel->relid, &varattnos);
	attributes = attributes_of_varattnos(varattnos, rel->max_attr);
	for (int attnum = -1; (attnum = bms_next_member(attributes, attnum)) >= 0;)
		returned = lappend_int(returned, attnum);
	return make_foreignscan(
		target_list, clauses, rel->relid, NIL,
		list_make3(returned, makeBoolean(root->qual_security_level > 0), makeInteger(0)), NIL, NIL,
		outer_plan);
}

static bool
scan_is_parallel_safe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	return true;
}

void
add_planner_callbacks(FdwRoutine *routine)
{
	routine->GetForeignRelSize = get_size;
	routine->GetForeignPaths = get_paths;
	routine->GetForeignUpperPaths = add_aggregate_paths;
	routine->GetForeignPlan = get_plan;
	routine->IsForeignScanParallelSafe = scan_is_parallel_safe;
}
