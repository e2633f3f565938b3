/*
 * fdw.h
 *		The wrapper's callbacks, and what its plans hold.
 */
#ifndef AUDIT_FDW_FDW_H
#define AUDIT_FDW_FDW_H

#include "foreign/fdwapi.h"
#include "nodes/pathnodes.h"

#include "options/options.h"

/* The members of a ForeignScan's fdw_private. */
typedef enum PrivateItem
{
	PRIVATE_RETURNED,		 /* list of the attribute numbers that the plan above reads */
	PRIVATE_ORDER_IS_SECRET, /* Boolean: row security relies on the order of the conditions */
	PRIVATE_AGGREGATES,		 /* Integer: how many members of fdw_scan_tlist the scan computes */
} PrivateItem;

/* A RelOptInfo's fdw_private. */
typedef struct PlannedTable
{
	Oid relid;
	const Options *options;
	double pages;
	int most_workers; /* that the files can keep busy */
} PlannedTable;

typedef struct SourceSize
{
	double bytes;	/* after decompression, as far as the names tell */
	double streams; /* how many processes can read at once */
} SourceSize;

/* planner.c */
extern void add_planner_callbacks(FdwRoutine *routine);
extern SourceSize estimate_source(const Options *options);
extern ForeignPath *scan_path_for(PlannerInfo *root, RelOptInfo *rel, int workers);
extern int workers_for(RelOptInfo *rel);

/* pushdown.c */
extern void add_aggregate_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
								RelOptInfo *output, void *extra);
extern ForeignScan *make_aggregate_plan(PlannerInfo *root, ForeignPath *path, List *target_list);

/* constraints.c */
extern void install_constraint_hooks(void);
extern void restore_lost_null_tests(PlannerInfo *root, RelOptInfo *rel);

/* scan.c */
extern void add_scan_callbacks(FdwRoutine *routine);

/* analyze.c */
extern bool analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages);

/* lifecycle.c */
extern void install_executor_hooks(void);

#endif
