"""Scrapy settings. docs/configuration.md describes the ones named KB_*.

The components are in the *_BASE settings, since a dict setting is replaced whole: a user's own
ITEM_PIPELINES or DOWNLOADER_MIDDLEWARES then add to these, and cannot drop them by accident.
"""

BOT_NAME = "kbcrawler"
SPIDER_MODULES = ["kbcrawler.spiders"]
COMMANDS_MODULE = "kbcrawler.commands"

LOG_LEVEL = "WARNING"
LOG_FORMATTER = "kbcrawler.extensions.QuietFormatter"
LOG_VERSIONS: list[str] = []
RETRY_GIVE_UP_LOG_LEVEL = "INFO"
WARN_ON_GENERATOR_RETURN_VALUE = False
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "kbcrawler"
USER_AGENT = ""  # empty: one of several browser strings for each request, or for a whole login
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
}

# The polite pace: 1.5 to 3 s. AutoThrottle never goes under DOWNLOAD_DELAY.
DOWNLOAD_DELAY = 2.25
DOWNLOAD_DELAY_JITTER = 1 / 3
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_START_DELAY = 0
AUTOTHROTTLE_MAX_DELAY = 30
CONCURRENT_REQUESTS_PER_DOMAIN = 16

DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_TIMEOUT = 30
DOWNLOAD_MAXSIZE = 64 * 2**20
DOWNLOAD_WARNSIZE = 0
REDIRECT_MAX_TIMES = 10
RETRY_HTTP_CODES = [408, 500, 502, 504, 520, 521, 522, 523, 524]

# The URL table has ordered the requests and dropped the duplicates already.
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
# Pages reach dedup in a fixed order. The costly stage runs ahead of them, in the pool.
CONCURRENT_ITEMS = 1
FEED_EXPORT_ENCODING = "utf-8"

DOWNLOAD_HANDLERS_BASE = {
    "http": "kbcrawler.handlers.site.SiteHandler",
    "https": "kbcrawler.handlers.site.SiteHandler",
}
DOWNLOADER_MIDDLEWARES_BASE = {
    "kbcrawler.middlewares.local.LocalAnswerMiddleware": 10,
    "kbcrawler.middlewares.access.AccessMiddleware": 50,
    "kbcrawler.middlewares.robots.RobotsMiddleware": 100,
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "kbcrawler.middlewares.headers.NegotiationMiddleware": 450,
    "kbcrawler.middlewares.headers.UserAgentMiddleware": 500,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
    "kbcrawler.middlewares.pace.PaceMiddleware": 560,
    "kbcrawler.middlewares.render.RenderMiddleware": 570,
    "kbcrawler.middlewares.openapi.OpenApiMiddleware": 575,
    "kbcrawler.middlewares.block_detection.BlockDetectionMiddleware": 580,
    "kbcrawler.handlers.decoding.DecodingMiddleware": 590,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
    "kbcrawler.middlewares.cookies.OfflineCookiesMiddleware": 700,
    "kbcrawler.middlewares.access.UrlSecretsMiddleware": 750,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
}
SPIDER_MIDDLEWARES_BASE = {
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50,
    "scrapy.spidermiddlewares.referer.RefererMiddleware": 700,
}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
    "kbcrawler.extensions.Progress": 0,
}
ITEM_PIPELINES_BASE = {
    "kbcrawler.pipelines.ExtractionPipeline": 100,
    "kbcrawler.pipelines.CleaningPipeline": 200,
    "kbcrawler.pipelines.SectionPathPipeline": 300,
    "kbcrawler.pipelines.ChunkingPipeline": 400,
    "kbcrawler.pipelines.DedupPipeline": 500,
    "kbcrawler.pipelines.ExportPipeline": 600,
}
