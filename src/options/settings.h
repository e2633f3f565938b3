/*
 * settings.h
 *		The typed settings of a table or a column.
 */
#ifndef AUDIT_FDW_SETTINGS_H
#define AUDIT_FDW_SETTINGS_H

#include "nodes/pg_list.h"
#include "pgtime.h"

#include "options/date_pattern.h"

#define MAX_DELIMITER_LENGTH 32

typedef enum ErrorsLog
{
	ERRORS_LOG_ON,
	ERRORS_LOG_OFF,
	ERRORS_LOG_ALWAYS,
} ErrorsLog;

typedef enum LimitAction
{
	LIMIT_IS_ERROR,
	LIMIT_STOPS_FILE,
} LimitAction;

typedef enum AuditColumns
{
	AUDIT_USED_COLUMNS,
	AUDIT_ALL_COLUMNS,
} AuditColumns;

typedef enum Compression
{
	COMPRESSED_AUTO,
	COMPRESSED_NONE,
	COMPRESSED_GZIP,
	COMPRESSED_ZSTD,
	COMPRESSED_LZ4,
} Compression;

typedef enum FileFormat
{
	FORMAT_CSV,
	FORMAT_TEXT,
	FORMAT_HIVE,
} FileFormat;

typedef enum HeaderMode
{
	HEADER_SOUGHT,
	HEADER_PRESENT,
	HEADER_ABSENT,
	HEADER_MATCHED,
	HEADER_SKIPPED,
} HeaderMode;

typedef enum FieldOrder
{
	ORDER_UNKNOWN,
	ORDER_DMY,
	ORDER_MDY,
	ORDER_YMD,
} FieldOrder;

typedef enum Metadata
{
	METADATA_NONE,
	METADATA_FILE,
	METADATA_LINE,
	METADATA_OFFSET,
} Metadata;

typedef enum Utf16
{
	UTF16_NO,
	UTF16_MARKED,
	UTF16_LITTLE,
	UTF16_BIG,
} Utf16;

typedef struct RejectLimit
{
	enum
	{
		NO_LIMIT,
		LIMIT_IN_ROWS,
		LIMIT_IN_PERCENT,
	} unit;
	int64 rows;
	double percent;
} RejectLimit;

typedef struct FileEncoding
{
	int id; /* PostgreSQL's; UTF-16 is read as UTF-8 */
	Utf16 utf16;
} FileEncoding;

typedef struct Shard
{
	int index; /* from 0 */
	int count;
} Shard;

typedef struct TableName
{
	char *schema;
	char *name;
} TableName;

/* A column's settings are its table's, with its own options applied on top. */
typedef struct Options
{
	TableName log_errors_into;
	bool overwrite;
	RejectLimit reject_limit;
	LimitAction on_reject_limit;
	ErrorsLog errors_log;
	bool log_raw_data;
	bool log_details;
	AuditColumns audit_columns;
	int initial_reject_limit;

	char *location;
	char *program;
	Compression compression;
	Shard shard;

	FileFormat format;
	char *delimiter;
	bool delimiter_is_given;
	char *quote;
	char *escape;
	char *null_marker;
	char *default_marker;
	FileEncoding encoding;
	HeaderMode header;
	int skip_lines;
	int skip_footer;
	char *comment;
	bool multiline;
	bool trailing_delimiter;
	bool trim;
	bool skip_blank_lines;
	int max_record_size;
	bool ignore_extra_data;
	bool fill_missing_fields;
	bool compatible_illegal_chars;

	List *null_values; /* of char * */
	char *decimal_separator;
	char *thousands_separator;
	FieldOrder date_order;
	DatePattern *date_format;
	DatePattern *timestamp_format;
	pg_tz *time_zone;

	bool force_null;
	bool force_not_null;
	char *header_name;
	bool optional;
	Metadata metadata;
} Options;

#endif
